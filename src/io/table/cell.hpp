#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace ensift::io {

/// What a cell's spelling shows about it and, through it, about its column.
enum class Form : std::uint8_t {
  missing,
  word,
  whole,           ///< 12
  point,           ///< 1.5 or 1,234.5
  comma,           ///< 1,5 or 1.234,5
  point_or_group,  ///< 1.234
  comma_or_group,  ///< 1,234
  date,            ///< 2024-01-13
  day_first,       ///< 13/01/2024
  month_first,     ///< 01/13/2024
  day_or_month,    ///< 01/02/2024
};
inline constexpr int form_count = static_cast<int>(Form::day_or_month) + 1;

constexpr bool is_number(Form form) { return form >= Form::whole && form < Form::date; }
constexpr bool is_date(Form form) { return form >= Form::date; }
constexpr bool is_value(Form form) { return form >= Form::whole; }

struct Cell {
  Form form = Form::word;
  double value = std::numeric_limits<double>::quiet_NaN();
};

/// Reads single cells, whose outer spaces and quotes are gone.
class CellParser {
 public:
  /// `missing` are the user's own marks of a missing value.
  explicit CellParser(std::vector<std::string> missing);

  /// A cell that can be read in two ways has a decimal point or starts with the day; with `second_reading` it
  /// has a decimal comma or starts with the month.
  [[nodiscard]] Cell parse(std::string_view text, bool second_reading = false) const {
    // Counts and pixels are most of many large files, and need none of the general parser.
    if (text.empty() || text.size() > 9 || !missing_values_.empty()) return parse_any(text, second_reading);
    int whole = 0;
    for (const char digit : text) {
      if (digit < '0' || digit > '9') return parse_any(text, second_reading);
      whole = 10 * whole + (digit - '0');
    }
    return {Form::whole, static_cast<double>(whole)};
  }
  [[nodiscard]] bool is_missing(std::string_view text) const;
  [[nodiscard]] const std::vector<double>& missing_values() const { return missing_values_; }

 private:
  [[nodiscard]] Cell parse_any(std::string_view text, bool second_reading) const;

  std::vector<std::string> missing_;
  /// So that -999 also marks -999.0.
  std::vector<double> missing_values_;
};

/// A date or a time of day, in days since 1970; a word if `text` is neither.
Cell parse_date(std::string_view text, bool month_first);

/// Without spaces, tabs, carriage returns and no-break spaces at either end.
inline std::string_view trimmed(std::string_view text) {
  const auto plain = [](char c) { return static_cast<signed char>(c) > ' '; };
  if (text.empty() || (plain(text.front()) && plain(text.back()))) return text;
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
  constexpr std::string_view no_break = "\u00A0";
  while (!text.empty() && (blank(text.front()) || text.starts_with(no_break))) {
    text.remove_prefix(blank(text.front()) ? 1 : no_break.size());
  }
  while (!text.empty() && (blank(text.back()) || text.ends_with(no_break))) {
    text.remove_suffix(blank(text.back()) ? 1 : no_break.size());
  }
  return text;
}

std::string lower_case(std::string_view text);

}  // namespace ensift::io
