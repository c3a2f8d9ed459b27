#include "samples/layout.hpp"

#include <ensift/io/time_column.hpp>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace ensift::discovery {
namespace {

bool lists(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

/// A column in which some cell so much as starts like a number is a state with bad cells, and is refused
/// later.
bool holds_no_numbers(const io::Column& column) {
  if (column.kind != io::Column::Kind::text)
    return std::ranges::all_of(column.values, [](double value) { return std::isnan(value); });
  return std::ranges::all_of(column.categories, [](const std::string& cell) {
    return std::isalpha(static_cast<unsigned char>(cell[0])) != 0;
  });
}

std::string find_time(const io::Table& table, const ColumnRoles& roles, const io::Column* trajectory) {
  if (!roles.time.empty()) return table.column(roles.time).name;
  if (const io::Column* time = io::time_column(table, trajectory)) return time->name;
  const auto first =
      std::ranges::find_if(table.columns, [&](const io::Column& c) { return &c != trajectory; });
  const bool is_time = first != table.columns.end() && io::is_ordered(*first, trajectory) &&
                       table.find(first->name + "_t") == nullptr && !lists(roles.states, first->name) &&
                       !lists(roles.inputs, first->name);
  return is_time ? first->name : "";
}

}  // namespace

Layout find_layout(const io::Table& table, const ColumnRoles& roles) {
  Layout layout{.time = {}, .trajectory = {}, .states = roles.states, .inputs = roles.inputs, .rates = {}};
  const io::Column* trajectory = roles.trajectory == ColumnRoles().trajectory
                                     ? table.find(roles.trajectory)
                                     : &table.column(roles.trajectory);
  if (trajectory != nullptr) layout.trajectory = trajectory->name;
  layout.time = find_time(table, roles, trajectory);

  for (const io::Column& column : table.columns) {
    const std::string& name = column.name;
    const bool is_rate = name.ends_with("_t") && table.find(name.substr(0, name.size() - 2)) != nullptr;
    if (roles.states.empty() && !is_rate && name != layout.time && &column != trajectory &&
        !lists(roles.inputs, name)) {
      (holds_no_numbers(column) ? layout.ignored : layout.states).push_back(name);
    }
  }
  if (layout.states.empty())
    throw InputError("{}: there is no column for a state besides time", table.file.string());

  std::vector<std::string> taken = {layout.time, layout.trajectory};
  for (const auto* names : {&layout.states, &layout.inputs}) {
    for (const std::string& name : *names) {
      if (lists(taken, table.column(name).name)) {
        throw InputError("{}: the column '{}' is given two roles", table.file.string(), name);
      }
      taken.push_back(name);
    }
  }
  for (const std::string& state : layout.states) {
    layout.rates.push_back(table.find(state + "_t") != nullptr ? state + "_t" : "");
  }
  if (layout.time.empty() && lists(layout.rates, "")) {
    throw InputError(
        "{}: no column is called 't' or 'time', and the first does not increase; name it with --time",
        table.file.string());
  }
  return layout;
}

}  // namespace ensift::discovery
