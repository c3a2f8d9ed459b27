#pragma once

#include "inversion.hpp"

namespace ensift::kalman {

/// The response of the residuals to each entry of theta.
struct Slopes {
  /// This rank's share of the rows.
  Matrix values;
  /// The norm of each column's likely error.
  Vector errors;
  /// The norm of the model's own noise: rounded outputs, solver tolerances, random numbers.
  double roughness = 0;
};

/// Collective. Measures the slopes at the state's estimate with a pair of members along each axis. The width
/// of each pair, kept in the state as "widths", balances the model's curvature against its roughness.
Slopes measure_slopes(const Inversion& problem, State& state);

}  // namespace ensift::kalman
