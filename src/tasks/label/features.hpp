#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/io/table.hpp>

namespace ensift::tasks {

/// Each row of `table` as a point, one a column of the result, so that rows that are alike lie close
/// together. Reads `data.ignore` and `graph.scale`, and leaves out the column `labels`. The same on every
/// rank.
Matrix row_points(const io::Table& table, std::string_view labels, const io::Deck& deck,
                  std::vector<std::string>& warnings);

}  // namespace ensift::tasks
