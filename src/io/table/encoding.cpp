#include "encoding.hpp"

#include <ensift/core/errors.hpp>

#include <iconv.h>

#include <algorithm>
#include <cstdint>

namespace ensift::io {
namespace {

/// Converts as much as is valid, and returns whether that was all.
bool to_utf8(std::string_view bytes, const std::string& encoding, std::string& text) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw InputError("data.encoding: '{}' is not an encoding that `iconv -l` lists", encoding);
  }
  text.resize(3 * bytes.size());
  char* source = const_cast<char*>(bytes.data());
  char* target = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &source, &unread, &target, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return unread == 0;
}

}  // namespace

std::string_view decode(const std::string& file, std::string_view bytes, std::string encoding,
                        std::string& converted) {
  if (encoding.empty() && (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")))
    encoding = "UTF-16";
  if (!encoding.empty() && !to_utf8(bytes, encoding, converted)) {
    throw InputError("{}:{}: is not {} text", file, std::ranges::count(converted, '\n') + 1, encoding);
  }
  std::string_view text = encoding.empty() ? bytes : converted;
  if (text.substr(0, 4096).find('\0') != std::string_view::npos) {
    throw InputError(
        "{}: is neither delimited text nor HDF5; unpack it, or save it as CSV, NetCDF-4 or MATLAB 7.3", file);
  }
  if (constexpr std::string_view mark = "\uFEFF"; text.starts_with(mark)) text.remove_prefix(mark.size());
  return text;
}

bool is_utf8(std::string_view text) {
  std::string ignored;
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; }) ||
         to_utf8(text, "UTF-8", ignored);
}

}  // namespace ensift::io
