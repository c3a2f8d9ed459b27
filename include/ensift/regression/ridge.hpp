#pragma once

#include <ensift/regression/design.hpp>

namespace ensift::regression {

/// A model on a few columns, the same on every rank.
struct SparseFit {
  Indices support;
  /// One coefficient for each column of the support.
  Vector values;
  /// |y - Xw|.
  double residual_norm = 0;
};

/// Collective. Minimises |y - Xw|^2 + penalty |w|^2 over the columns `support`, by QR. Penalty zero is least
/// squares, in which collinear columns share their part of y. A support of more columns than there are rows
/// stays split over the ranks, and its penalty is at least 1e-16 times the largest squared column norm.
SparseFit ridge(const Design& design, const VectorView& y, const Indices& support, double penalty = 0);

}  // namespace ensift::regression
