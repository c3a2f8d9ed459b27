#pragma once

#include <ensift/models/graph/graph.hpp>

namespace ensift::models {

/// Q = diag(diagonal) - D^-1/2 W D^-1/2 for a graph's weights W and degrees D, ready to be solved with. Each
/// rank holds all of it and solves for its own members, so nothing here is collective.
class Precision {
 public:
  virtual ~Precision() = default;

  /// Q^-1 B
  [[nodiscard]] virtual Matrix solve(Matrix b) const = 0;
  /// Turns columns of standard normal entries into draws of covariance Q^-1.
  [[nodiscard]] virtual Matrix colour(Matrix normals) const = 0;
};

std::unique_ptr<Precision> make_precision(const Graph& graph, const Vector& degrees, const Vector& diagonal);

}  // namespace ensift::models
