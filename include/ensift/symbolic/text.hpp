#pragma once

#include <ensift/symbolic/expression.hpp>

#include <string>
#include <string_view>

namespace ensift::symbolic {

/// Reads a formula: numbers, names, `pi`, + - * / ^ (or **), brackets and the known functions. A name that
/// is not a plain word stands between backticks, and a backtick in it is doubled. A fault is an InputError
/// that gives its position; the caller adds the file and line.
Expression parse(std::string_view text);

/// Text that `parse` reads back to the same expression. With `digits`, numbers are rounded for display.
std::string to_string(const Expression& expression, int digits = 0);

/// Whether `letter` may stand in a name without backticks (a digit, not at its start).
bool is_name_letter(char letter);

}  // namespace ensift::symbolic
