#pragma once

#include <ensift/io/table.hpp>

namespace ensift::io {

/// Whether the column rises throughout each record, or falls throughout. `trajectory` may be null.
bool is_ordered(const Column& column, const Column* trajectory);

/// The column called `t` or `time`, in any case and with any unit in brackets; null if there is none.
const Column* column_called_time(const Table& table);

/// That column, or else a `T`, which is as often a temperature: it counts only if it is ordered, has no
/// measured rate, and no other column keeps time better.
const Column* time_column(const Table& table, const Column* trajectory);

}  // namespace ensift::io
