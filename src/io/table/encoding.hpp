#pragma once

#include <string>
#include <string_view>

namespace ensift::io {

/// The text of `file`, in UTF-8 and without a byte-order mark. It lies in `bytes` if they are that already,
/// and else in `converted`. `encoding` is as in TableOptions.
std::string_view decode(const std::string& file, std::string_view bytes, std::string encoding,
                        std::string& converted);

bool is_utf8(std::string_view text);

}  // namespace ensift::io
