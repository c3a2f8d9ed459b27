#pragma once

#include <ensift/core/errors.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string_view>

/// Each harness defines it. Refusing the input with an InputError is right; any other way out is a finding.
void read_input(std::string_view bytes);

/// A file in memory that holds `bytes` until the next call.
inline std::filesystem::path file_of(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    std::abort();
  return fmt::format("/proc/self/fd/{}", file);
}
