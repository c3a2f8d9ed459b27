#include <ensift/io/time_column.hpp>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

namespace ensift::io {
namespace {

/// "Time (s)" and "T [K]" give "Time" and "T".
std::string without_unit(const std::string& name) {
  std::string bare = name.substr(0, name.find_first_of("(["));
  while (bare.ends_with(' ')) bare.pop_back();
  return bare;
}

template <class Test>
const Column* first_column(const Table& table, const Test& test) {
  const auto found = std::ranges::find_if(table.columns, test);
  return found == table.columns.end() ? nullptr : &*found;
}

/// Whether most of its steps equal the one before, as a clock's do.
bool ticks(const Column& column) {
  const std::vector<double>& values = column.values;
  std::size_t even = 0;
  for (std::size_t row = 2; row < values.size(); ++row) {
    const double step = values[row] - values[row - 1];
    even += std::abs(step - (values[row - 1] - values[row - 2])) < 1e-4 * std::abs(step) ? 1 : 0;
  }
  return 2 * even > values.size();
}

}  // namespace

bool is_ordered(const Column& column, const Column* trajectory) {
  std::map<double, double> last_of_record;
  bool rises = false;
  bool falls = false;
  for (std::size_t row = 0; row < column.values.size(); ++row) {
    const double record = trajectory == nullptr ? 0 : trajectory->values[row];
    if (std::isnan(column.values[row]) || std::isnan(record)) continue;
    const auto [last, first] = last_of_record.try_emplace(record, column.values[row]);
    if (first) continue;
    rises |= column.values[row] >= last->second;
    falls |= column.values[row] <= last->second;
    last->second = column.values[row];
  }
  return column.kind != Column::Kind::text && !(rises && falls);
}

const Column* column_called_time(const Table& table) {
  if (const Column* exact = table.find("t")) return exact;
  const Column* spelt_out = first_column(table, [](const Column& column) {
    const auto same_letter = [](unsigned char a, char b) { return std::tolower(a) == b; };
    return std::ranges::equal(without_unit(column.name), std::string_view("time"), same_letter);
  });
  if (spelt_out != nullptr) return spelt_out;
  return first_column(table, [](const Column& column) { return without_unit(column.name) == "t"; });
}

const Column* time_column(const Table& table, const Column* trajectory) {
  if (const Column* called = column_called_time(table)) return called;
  const Column* capital =
      first_column(table, [](const Column& column) { return without_unit(column.name) == "T"; });
  if (capital == nullptr || !is_ordered(*capital, trajectory) || table.find(capital->name + "_t") != nullptr)
    return nullptr;
  const Column* clock = first_column(
      table, [&](const Column& column) { return ticks(column) && is_ordered(column, trajectory); });
  return clock == nullptr || clock == capital ? capital : nullptr;
}

}  // namespace ensift::io
