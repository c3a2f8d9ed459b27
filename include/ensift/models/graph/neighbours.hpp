#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/parallel/communicator.hpp>

#include <vector>

namespace ensift::models {

struct Neighbour {
  double squared_distance = 0;
  Index point = 0;

  auto operator<=>(const Neighbour&) const = default;
};

/// Collective. The `count` columns of `points` that are nearest to each column of `queries`: query by query,
/// the nearest first, on every rank. `count` is at most the number of points.
std::vector<Neighbour> nearest_neighbours(const parallel::Communicator& comm, const Matrix& queries,
                                          const Matrix& points, Index count);

/// The columns of `points` in an order in which neighbours mostly stand close together.
Indices spatial_order(const Matrix& points);

}  // namespace ensift::models
