#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/core/random.hpp>

namespace ensift::test {

/// Standard normal entries, the same on every rank.
inline Matrix normal_matrix(Index rows, Index columns, std::uint64_t seed) {
  const RandomStream stream{.seed = seed};
  Matrix values(rows, columns);
  for (Index i = 0; i < values.size(); ++i) values(i) = stream.normal(i);
  return values;
}

}  // namespace ensift::test
