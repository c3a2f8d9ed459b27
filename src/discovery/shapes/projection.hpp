#pragma once

#include "shapes/dictionary.hpp"

namespace ensift::discovery {

/// An entry of a dictionary with values for its constants.
struct Pick {
  Index entry = 0;
  std::vector<double> constants;
};

struct Projection {
  std::vector<Pick> picks;
  /// A column for each pick, then the slopes by their constants.
  Matrix columns;
  Vector weights;
  double rss = 0;
};

/// Variable projection (Golub and Pereyra, with Kaufman's simplification): Gauss-Newton steps in the
/// constants, with the weights solved for exactly at each. Nothing if the picks are collinear. Counts the
/// terms with constants that it evaluates in `evaluations`.
std::optional<Projection> fit_constants(Dictionary& dictionary, std::vector<Pick> picks, const Vector& target,
                                        double floor, Index& evaluations);

}  // namespace ensift::discovery
