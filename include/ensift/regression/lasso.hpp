#pragma once

#include <ensift/parallel/block_vector.hpp>
#include <ensift/regression/design.hpp>

#include <vector>

// The LASSO, min 0.5 |y - Xw|^2 + penalty |w|_1, and selection by its dual (Kulkarni, Gupta and Lermusiaux).
// Every call is collective, takes the whole of y on each rank and gives each rank the same supports.
namespace ensift::regression {

/// The duality gap at which a solve may stop, as a share of |y|^2.
inline constexpr double default_gap = 1e-12;

struct LassoPoint {
  double penalty = 0;
  /// The columns whose coefficients are not zero, ascending, and those coefficients.
  Indices support;
  Vector values;
  /// The duality gap reached. It is above the one asked for only where rounding allows no better.
  double gap = 0;
  /// The columns with |X_j . theta| = penalty, to within the distance sqrt(2 gap) that theta can lie from
  /// the dual optimum. That optimum is unique, so the set holds the support of every solution: equal columns
  /// come out together, in whatever order they stand.
  Indices dual_active;
};

struct LassoSolution : LassoPoint {
  parallel::BlockVector coefficients;
  /// theta: the residual y - Xw, shrunk until |X' theta| <= penalty.
  parallel::BlockVector dual;
  /// X' theta.
  parallel::BlockVector correlations;
};

/// max |X' y|: the least penalty at which w = 0.
double largest_penalty(const Design& design, const VectorView& y);

LassoSolution lasso(const Design& design, const VectorView& y, double penalty, double gap = default_gap);

/// The solutions at `penalties`, which are positive and do not increase.
std::vector<LassoPoint> lasso_path(const Design& design, const VectorView& y,
                                   const std::vector<double>& penalties, double gap = default_gap);

/// The distinct dual active sets of 1 to `max_terms` columns, each ascending, along a path on unit-scaled
/// columns from the largest penalty down to rounding level. The path ends early once a support has twice
/// `max_terms` columns. The sets hold extra columns as a rule: refit, then prune.
std::vector<Indices> dual_lasso_supports(const Design& design, const VectorView& y, Index max_terms);

}  // namespace ensift::regression
