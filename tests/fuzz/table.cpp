#include <ensift/io/table.hpp>

#include "harness.hpp"

void read_input(std::string_view bytes) {
  // HDF5's parser is not ours.
  if (bytes.find("\x89HDF") != std::string_view::npos) return;
  const ensift::io::Table table =
      ensift::io::read_table(ensift::parallel::Communicator::self(), file_of(bytes));
  for (const ensift::io::Column& column : table.columns) {
    if (std::ssize(column.values) != table.rows()) throw std::logic_error("columns differ in length");
  }
}
