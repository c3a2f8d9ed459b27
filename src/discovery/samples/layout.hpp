#pragma once

#include <ensift/discovery/records.hpp>

namespace ensift::discovery {

/// The roles of a table's columns, all settled.
struct Layout {
  /// Empty if the table has none, which is allowed when every rate is measured.
  std::string time;
  std::string trajectory;
  std::vector<std::string> states;
  std::vector<std::string> inputs;
  /// For each state, the column of its measured rate or an empty name.
  std::vector<std::string> rates;
  /// Columns of remarks, and empty ones.
  std::vector<std::string> ignored = {};
};

Layout find_layout(const io::Table& table, const ColumnRoles& roles);

}  // namespace ensift::discovery
