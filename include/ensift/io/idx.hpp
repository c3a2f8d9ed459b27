#pragma once

#include <ensift/core/index.hpp>

#include <cstdint>
#include <filesystem>
#include <vector>

namespace ensift::io {

/// An array of bytes in the IDX format of the MNIST files, row-major.
struct IdxArray {
  Indices shape;
  std::vector<std::uint8_t> values;
};

/// Reads an IDX file, gzipped or plain. Not collective.
IdxArray read_idx(const std::filesystem::path& file);

}  // namespace ensift::io
