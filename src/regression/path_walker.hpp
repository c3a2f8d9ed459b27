#pragma once

#include <ensift/regression/lasso.hpp>

#include "active_set.hpp"

#include <span>

namespace ensift::regression {

/// Follows the LASSO down a list of penalties. Every rank solves a few penalties on the same small working
/// set; each then checks all of those solutions against its own columns in one matrix product, and the
/// ranks pool the columns that should join. Columns that the gap-safe rule (Fercoq, Gramfort and Salmon)
/// clears are left out of that product.
class PathWalker {
 public:
  /// A column counts as dual active at most `widest_margin` times the penalty short of it.
  PathWalker(const Design& design, const VectorView& y, double gap, double widest_margin = 1);

  [[nodiscard]] double largest_penalty() const { return largest_penalty_; }
  /// Collective. The solutions at one or more of the first of `penalties`; none after a support of more
  /// than `largest_support` columns.
  std::vector<LassoPoint> advance(std::span<const double> penalties, Index largest_support);
  /// y - Xw of the last solution returned.
  [[nodiscard]] const Vector& residual() const { return residual_; }

 private:
  struct Batch;
  [[nodiscard]] Batch solve_on_working_set(std::span<const double> penalties, Index largest_support);
  void check(Batch& batch) const;
  void screen(const Batch& batch, Index solution);
  void find_dual_active(Batch& batch, Index count) const;
  void renew_working_set(const Indices& columns, const Vector& scores, bool prune);

  const Design& design_;
  double wanted_gap_;
  double widest_margin_;
  double largest_penalty_;
  ActiveSetLasso solver_;
  Indices working_set_;
  /// For each of this rank's columns: whether it is in the working set, and the penalty down to which it
  /// is proven inactive.
  std::vector<bool> working_;
  Vector cleared_to_;
  Vector residual_;
};

}  // namespace ensift::regression
