#include <ensift/io/idx.hpp>

#include "harness.hpp"

void read_input(std::string_view bytes) {
  const ensift::io::IdxArray array = ensift::io::read_idx(file_of(bytes));
  std::size_t count = 1;
  for (const ensift::Index extent : array.shape) count *= extent;
  if (count != array.values.size()) throw std::logic_error("the shape does not fit the values");
}
