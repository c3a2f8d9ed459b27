#include "cell.hpp"

#include <array>
#include <chrono>
#include <optional>

namespace ensift::io {
namespace {

/// Takes the parts of a date off the front of a cell. A part that is not there takes nothing.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  /// A number of `fewest` to `most` digits, or -1.
  int digits(std::size_t fewest, std::size_t most) {
    int value = 0;
    std::size_t count = 0;
    for (; count < most && count < rest_.size() && rest_[count] >= '0' && rest_[count] <= '9'; ++count) {
      value = 10 * value + (rest_[count] - '0');
    }
    if (count < fewest) return -1;
    rest_.remove_prefix(count);
    return value;
  }

  /// An English month's name or its first three letters, as 1 to 12, or -1.
  int month_name() {
    static constexpr std::array<std::string_view, 12> names{"january",   "february", "march",    "april",
                                                            "may",       "june",     "july",     "august",
                                                            "september", "october",  "november", "december"};
    const std::string word = lower_case(rest_.substr(0, rest_.find_first_of(" -/,")));
    for (int month = 0; month < 12; ++month) {
      if (word != names[month] && word != names[month].substr(0, 3)) continue;
      rest_.remove_prefix(word.size());
      return month + 1;
    }
    return -1;
  }

  std::string_view separator() {
    for (const std::string_view mark : {"-", "/", "."}) {
      if (take(mark)) return mark;
    }
    return {};
  }

 private:
  std::string_view rest_;
};

std::optional<double> day_number(int year, int month, int day) {
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month),
                                         std::chrono::day(day)};
  if (year < 0 || !date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

/// H:MM[:SS[.fff]][ AM][Z or +HH:MM], in days, if that is all that is left.
std::optional<double> time_of_day(Scanner text) {
  int hours = text.digits(1, 2);
  const int minutes = text.take(":") ? text.digits(2, 2) : -1;
  double seconds = text.take(":") ? text.digits(2, 2) : 0;
  if (hours < 0 || hours > 24 || minutes < 0 || minutes > 59 || seconds < 0 || seconds > 60)
    return std::nullopt;
  if (text.take(".") || text.take(",")) {
    double unit = 0.1;
    for (int digit = text.digits(1, 1); digit >= 0; digit = text.digits(1, 1), unit /= 10)
      seconds += digit * unit;
  }
  text.take(" ");
  if (text.take("AM") || text.take("am")) hours %= 12;
  if (text.take("PM") || text.take("pm")) hours = hours % 12 + 12;
  int offset = 0;
  if (const bool east = text.take("+"); east || text.take("-")) {
    const int zone_hours = text.digits(2, 2);
    text.take(":");
    if (zone_hours < 0) return std::nullopt;
    offset = (east ? 1 : -1) * (60 * zone_hours + std::max(0, text.digits(2, 2)));
  } else if (!text.take("Z")) {
    text.take("UTC");
  }
  if (!text.done()) return std::nullopt;
  return (60 * (60 * hours + minutes - offset) + seconds) / 86400;
}

Cell year_first(Scanner& text, int year) {
  const std::string_view mark = text.separator();
  const int month = text.digits(mark == "-" ? 2 : 1, 2);
  const int day = text.take(mark) ? text.digits(1, 2) : (mark == "-" && text.done() ? 1 : -1);
  const auto days = mark.empty() ? std::nullopt : day_number(year, month, day);
  return days ? Cell{Form::date, *days} : Cell{};
}

/// 5 Jan 2024, 05-Jan-2024 or January 5, 2024. Takes nothing from `text` unless it is one.
Cell with_month_name(Scanner& text) {
  Scanner rest = text;
  const auto gap = [&] { return rest.take(", ") || rest.take(" ") || rest.take("-"); };
  int day = rest.digits(1, 2);
  if (day >= 0 && !gap()) return {};
  const int month = rest.month_name();
  if (month < 0) return {};
  if (day < 0 && gap()) day = rest.digits(1, 2);
  const auto days = gap() ? day_number(rest.digits(4, 4), month, day) : std::nullopt;
  if (!days) return {};
  text = rest;
  return {Form::date, *days};
}

Cell year_last(Scanner& text, bool month_first) {
  if (const Cell named = with_month_name(text); named.form == Form::date) return named;
  const int first = text.digits(1, 2);
  const std::string_view mark = text.separator();
  const int second = text.digits(1, 2);
  if (mark.empty() || !text.take(mark)) return {};
  const int year = text.digits(4, 4);
  const auto by_day = day_number(year, second, first);
  // No country writes the month first between points.
  const auto by_month = mark == "." ? std::nullopt : day_number(year, first, second);
  if (by_day && by_month) {
    return {first == second ? Form::date : Form::day_or_month, month_first ? *by_month : *by_day};
  }
  if (by_day) return {Form::day_first, *by_day};
  return by_month ? Cell{Form::month_first, *by_month} : Cell{};
}

}  // namespace

Cell parse_date(std::string_view text, bool month_first) {
  Scanner scanner(text);
  if (const auto time = time_of_day(scanner)) return {Form::date, *time};
  const int year = scanner.digits(4, 4);
  const Cell day = year >= 0 ? year_first(scanner, year) : year_last(scanner, month_first);
  if (day.form == Form::word || scanner.done()) return day;
  const auto time = scanner.take("T") || scanner.take(" ") ? time_of_day(scanner) : std::nullopt;
  return time ? Cell{day.form, day.value + *time} : Cell{};
}

}  // namespace ensift::io
