#pragma once

#include <ensift/core/errors.hpp>

#include <filesystem>
#include <string_view>

namespace ensift::io {

/// "FILE: cannot ACTION: the system's reason", from errno.
InputError file_error(const std::filesystem::path& file, std::string_view action);

/// Refuses what is missing, unreadable or no regular file.
void check_readable(const std::filesystem::path& file);

/// Refuses to read `bytes` that this machine cannot hold, before any are allocated. `what` names the place.
void check_fits_memory(double bytes, std::string_view what);

/// A file's bytes, paged in as they are read, so that a rank pays only for the part that it looks at.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& file);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

 private:
  void* start_ = nullptr;
  std::size_t size_ = 0;
};

/// The one owner of a file descriptor, which is negative if opening failed.
class Descriptor {
 public:
  Descriptor(const std::filesystem::path& file, int flags);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

}  // namespace ensift::io
