#pragma once

#include <cstdlib>
#include <filesystem>

namespace ensift::test {

/// The public data set `name` under $ENSIFT_DATA. Empty where that is unset, and the test then skips.
inline std::filesystem::path public_data(const std::filesystem::path& name) {
  const char* folder = std::getenv("ENSIFT_DATA");
  return folder == nullptr ? std::filesystem::path() : folder / name;
}

}  // namespace ensift::test
