#include "files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace ensift::io {

InputError file_error(const std::filesystem::path& file, std::string_view action) {
  const int cause = errno;
  return {"{}: cannot {}: {}", file.string(), action, std::strerror(cause)};
}

void check_readable(const std::filesystem::path& file) {
  if (access(file.c_str(), R_OK) != 0) throw file_error(file, "open");
  if (is_directory(file)) throw InputError("{}: is a folder, not a file", file.string());
  if (!is_regular_file(file)) throw InputError("{}: is a pipe or a device, not a file", file.string());
}

void check_fits_memory(double bytes, std::string_view what) {
  const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(getpagesize());
  if (bytes > memory) {
    throw InputError("{} claims {:.3g} GB, but this machine has {:.3g} GB of memory", what, bytes / 1e9,
                     memory / 1e9);
  }
}

MappedFile::MappedFile(const std::filesystem::path& file) {
  check_readable(file);
  size_ = file_size(file);
  if (size_ == 0) return;
  start_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, Descriptor(file, O_RDONLY).get(), 0);
  if (start_ == MAP_FAILED) throw file_error(file, "read");
}

MappedFile::~MappedFile() {
  if (size_ > 0) munmap(start_, size_);
}

Descriptor::Descriptor(const std::filesystem::path& file, int flags)
    : number_(open(file.c_str(), flags | O_CLOEXEC, 0666)) {}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

}  // namespace ensift::io
