#include "sources.hpp"

#include <algorithm>
#include <cmath>

namespace ensift::io {

double Categories::code(std::string_view cell) {
  return static_cast<double>(codes_.try_emplace(std::string(cell), std::ssize(codes_)).first->second);
}

void Categories::finish(const parallel::Communicator& comm, Column& column) const {
  std::string own;
  Indices own_sizes;
  for (const auto& [cell, code] : codes_) {
    own += cell;
    own_sizes.push_back(std::ssize(cell));
  }
  const std::vector<char> all = comm.concatenate(own);
  std::vector<std::string>& sorted = column.categories;
  const char* next = all.data();
  for (const Index size : comm.concatenate(own_sizes)) {
    sorted.emplace_back(next, size);
    next += size;
  }
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());

  std::vector<double> positions(codes_.size());
  for (const auto& [cell, code] : codes_) {
    positions[code] = static_cast<double>(std::ranges::lower_bound(sorted, cell) - sorted.begin());
  }
  for (double& value : column.values) {
    if (!std::isnan(value)) value = positions[static_cast<std::size_t>(value)];
  }
  column.kind = Column::Kind::text;
}

}  // namespace ensift::io
