#pragma once

#include <ensift/regression/ridge.hpp>

#include <vector>

// Sequentially thresholded ridge regression (Rudy, Brunton, Proctor and Kutz). A term is judged by its share
// of y, |w_j| |X_j| / |y|, and the penalty acts on unit-scaled columns, so no result depends on units.
namespace ensift::regression {

/// Just enough to settle collinear columns.
inline constexpr double least_ridge_penalty = 1e-16;

/// Collective. Fits, drops the terms whose share is under `threshold`, and repeats until none is. The
/// coefficients are those of least squares on the terms that are left.
SparseFit stridge(const Design& design, const VectorView& y, double threshold,
                  double penalty = least_ridge_penalty);

/// Collective. The supports of 1 to `max_terms` columns, each ascending and the smallest first, that STRidge
/// passes through as its threshold climbs from one term's share to the next.
std::vector<Indices> stridge_supports(const Design& design, const VectorView& y, Index max_terms);

}  // namespace ensift::regression
