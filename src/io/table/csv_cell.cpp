#include <ensift/io/csv_cell.hpp>

#include "cell.hpp"

#include <csv.h>

namespace ensift::io {

std::string csv_cell(std::string_view text) {
  std::string cell(text);
  if (cell.find_first_of("=+-@\t\r") == 0 && !is_number(CellParser({}).parse(text).form))
    cell.insert(0, 1, '\'');
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  std::string quoted(2 * cell.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), cell.data(), cell.size()));
  return quoted;
}

}  // namespace ensift::io
