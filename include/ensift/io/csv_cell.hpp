#pragma once

#include <string>
#include <string_view>

namespace ensift::io {

/// `text` as one cell of comma-separated output: quoted if need be, and behind an apostrophe if a spreadsheet
/// would run it as a formula.
std::string csv_cell(std::string_view text);

}  // namespace ensift::io
