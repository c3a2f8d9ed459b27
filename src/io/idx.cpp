#include <ensift/io/idx.hpp>

#include "files.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>

namespace ensift::io {
namespace {

constexpr std::uint8_t unsigned_bytes = 0x08;
/// Deflate cannot shrink anything by more than this.
constexpr double greatest_compression = 1032;

/// zlib passes a file that is not gzipped through as it is.
class Stream {
 public:
  explicit Stream(const std::filesystem::path& file) : file_(file), handle_(gzopen(file.c_str(), "rb")) {
    if (!handle_) throw file_error(file, "open");
    gzbuffer(handle_.get(), 1U << 17U);
  }

  /// Whether there were enough bytes to fill `bytes`.
  bool read(std::span<std::uint8_t> bytes) {
    const std::size_t got = gzfread(bytes.data(), 1, bytes.size(), handle_.get());
    int status = Z_OK;
    gzerror(handle_.get(), &status);
    if (status == Z_ERRNO) throw file_error(file_, "read");
    if (status != Z_OK) throw InputError("{}: its gzip stream is truncated or damaged", file_.string());
    return got == bytes.size();
  }

  double most_bytes() {
    return static_cast<double>(file_size(file_)) * (gzdirect(handle_.get()) != 0 ? 1 : greatest_compression);
  }

 private:
  struct Close {
    void operator()(gzFile handle) const { gzclose(handle); }
  };
  std::filesystem::path file_;
  std::unique_ptr<gzFile_s, Close> handle_;
};

}  // namespace

IdxArray read_idx(const std::filesystem::path& file) {
  check_readable(file);
  const std::string name = file.string();
  Stream stream(file);
  std::array<std::uint8_t, 4> word{};
  if (!stream.read(word) || word[0] != 0 || word[1] != 0 || word[3] == 0) {
    throw InputError("{}: is not an IDX file", name);
  }
  if (word[2] != unsigned_bytes) {
    throw InputError("{}: holds IDX type 0x{:02X}; only unsigned bytes (0x08) are read", name, word[2]);
  }

  IdxArray array{.shape = Indices(word[3]), .values = {}};
  double count = 1;
  for (Index& extent : array.shape) {
    if (!stream.read(word)) throw InputError("{}: is truncated within its header", name);
    for (const std::uint8_t byte : word) extent = extent * 256 + byte;
    if (extent == 0) throw InputError("{}: holds no values", name);
    count *= static_cast<double>(extent);
  }
  const auto truncated = [&] {
    return InputError("{}: is truncated, or its header is wrong: it claims {:.0f} values", name, count);
  };
  if (count > stream.most_bytes()) throw truncated();
  check_fits_memory(count, name + ": its header");
  array.values.resize(static_cast<std::size_t>(count));
  if (!stream.read(array.values)) throw truncated();
  // Reading on to the end is also what makes zlib test its checksum.
  if (stream.read(std::span(word).first(1))) {
    throw InputError("{}: holds more than the {:.0f} values that its header claims", name, count);
  }
  return array;
}

}  // namespace ensift::io
