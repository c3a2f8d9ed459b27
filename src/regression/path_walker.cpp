#include "path_walker.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ensift::regression {
namespace {

/// A product with this many residuals takes little longer than with one, which waits on memory.
constexpr Index batch_size = 8;
constexpr Index least_newcomers = 48;
constexpr double rounding = 64 * std::numeric_limits<double>::epsilon();

struct Candidate {
  double score;
  Index column;
};

void keep_best(std::vector<Candidate>& candidates, Index count) {
  if (std::ssize(candidates) <= count) return;
  std::ranges::nth_element(candidates, candidates.begin() + count, {}, [](const Candidate& candidate) {
    return std::pair(-candidate.score, candidate.column);
  });
  candidates.resize(count);
}

}  // namespace

struct PathWalker::Batch {
  std::vector<LassoPoint> points;
  Matrix residuals;
  /// w . X' r of each solution.
  Vector alignments;
  /// This rank's columns that are not cleared, and their correlations with the residuals.
  Indices columns;
  Matrix correlations;
  /// theta = shrink r is dual feasible.
  Vector shrinks;
  /// How many solutions, from the first on, hold for the whole design.
  Index accepted = 0;
};

PathWalker::PathWalker(const Design& design, const VectorView& y, double gap, double widest_margin)
    : design_(design),
      wanted_gap_(gap * y.squaredNorm()),
      widest_margin_(widest_margin),
      solver_(y),
      working_(design.owned().size()),
      cleared_to_(Vector::Constant(design.owned().size(), std::numeric_limits<double>::infinity())),
      residual_(y) {
  check_response(design, y);
  const Indices own = indices_of(design.owned());
  const Vector scores = design.correlate(own, y).cwiseAbs();
  largest_penalty_ = design.comm().max(scores.lpNorm<Eigen::Infinity>());
  renew_working_set(own, scores, false);
}

std::vector<LassoPoint> PathWalker::advance(std::span<const double> penalties, Index largest_support) {
  for (;;) {
    Batch batch = solve_on_working_set(penalties, largest_support);
    check(batch);
    const Index size = std::ssize(batch.points);
    if (batch.accepted < std::ssize(penalties) && std::ssize(working_set_) < design_.columns()) {
      // The columns nearest to their bound, or furthest past it, at the penalties still open.
      Vector scores = Vector::Zero(std::ssize(batch.columns));
      for (Index b = std::min(batch.accepted, size - 1); b < size; ++b) {
        scores = scores.cwiseMax(batch.correlations.col(b).cwiseAbs() / penalties[b]);
      }
      renew_working_set(batch.columns, scores, batch.accepted > 0);
      screen(batch, std::max<Index>(batch.accepted - 1, 0));
    }
    if (batch.accepted == 0) continue;
    find_dual_active(batch, batch.accepted);
    residual_ = batch.residuals.col(batch.accepted - 1);
    batch.points.resize(batch.accepted);
    return std::move(batch.points);
  }
}

PathWalker::Batch PathWalker::solve_on_working_set(std::span<const double> penalties, Index largest_support) {
  Batch batch;
  batch.residuals.resize(design_.rows(), batch_size);
  batch.alignments.resize(batch_size);
  Index size = 0;
  while (size < std::min(batch_size, std::ssize(penalties))) {
    solver_.solve(penalties[size]);
    Indices places(solver_.active().begin(), solver_.active().end());
    std::erase_if(places, [&](Index place) { return solver_.coefficients()(place) == 0; });
    std::ranges::sort(places, {}, [&](Index place) { return working_set_[place]; });
    LassoPoint& point = batch.points.emplace_back();
    point.penalty = penalties[size];
    point.values = solver_.coefficients()(IndexSpan(places));
    for (const Index place : places) point.support.push_back(working_set_[place]);
    batch.residuals.col(size) = solver_.residual();
    batch.alignments(size++) = solver_.coefficients().dot(solver_.correlations());
    if (std::ssize(places) > largest_support) break;
  }
  batch.residuals.conservativeResize(Eigen::NoChange, size);
  return batch;
}

void PathWalker::check(Batch& batch) const {
  const Index size = std::ssize(batch.points);
  const parallel::Range owned = design_.owned();
  for (Index j = 0; j < owned.size(); ++j) {
    if (working_[j] || cleared_to_(j) >= batch.points.back().penalty) {
      batch.columns.push_back(owned.begin + j);
    }
  }
  batch.correlations = design_.correlate(batch.columns, batch.residuals);
  // max |X_j . r| outside the working set (row 0) and inside it (row 1).
  Matrix largest = Matrix::Zero(2, size);
  for (Index i = 0; i < batch.correlations.rows(); ++i) {
    auto side = largest.row(working_[batch.columns[i] - owned.begin] ? 1 : 0);
    side = side.cwiseMax(batch.correlations.row(i).cwiseAbs());
  }
  design_.comm().max_in_place(largest);

  batch.shrinks.resize(size);
  for (Index b = 0; b < size; ++b) {
    LassoPoint& point = batch.points[b];
    const double shrink = point.penalty / std::max(point.penalty, largest.col(b).maxCoeff());
    // P(w) - D(theta) = 0.5 |r - theta|^2 + penalty |w|_1 - w . X' theta, in which no large terms cancel.
    point.gap = 0.5 * std::pow((1 - shrink) * batch.residuals.col(b).norm(), 2) +
                std::max(0.0, point.penalty * point.values.lpNorm<1>() - shrink * batch.alignments(b));
    batch.shrinks(b) = shrink;
    const bool exact = largest(0, b) <= std::max(point.penalty, largest(1, b));
    if (batch.accepted == b && (exact || point.gap <= wanted_gap_)) ++batch.accepted;
  }
}

/// At the penalty q times a solution's, q theta is feasible, and the dual optimum lies within
/// sqrt(2 gap) + (1 - q) |theta| of it. Column j is inactive if its correlation stays under the penalty
/// all over that ball.
void PathWalker::screen(const Batch& batch, Index solution) {
  const LassoPoint& point = batch.points[solution];
  const double shrink = batch.shrinks(solution);
  const double length = batch.residuals.col(solution).norm();
  const double radius = std::sqrt(2 * point.gap) + rounding * length;
  const Index origin = design_.owned().begin;
  for (Index i = 0; i < std::ssize(batch.columns); ++i) {
    const Index j = batch.columns[i] - origin;
    const double norm = design_.norms()(j);
    const double margin = point.penalty - shrink * std::abs(batch.correlations(i, solution));
    if (margin <= norm * radius) continue;
    const double q = norm * (radius + shrink * length) / (margin + norm * shrink * length);
    cleared_to_(j) = std::min(cleared_to_(j), q * point.penalty);
  }
}

void PathWalker::find_dual_active(Batch& batch, Index count) const {
  struct Member {
    Index solution;
    Index column;
  };
  std::vector<Member> own;
  const Index origin = design_.owned().begin;
  const Vector& norms = design_.norms();
  for (Index b = 0; b < count; ++b) {
    const LassoPoint& point = batch.points[b];
    const double radius = std::sqrt(2 * point.gap) + rounding * (batch.residuals.col(b).norm());
    for (Index i = 0; i < std::ssize(batch.columns); ++i) {
      // |X_j . theta| + |X_j| sqrt(2 gap) >= penalty
      const double margin = std::clamp(norms(batch.columns[i] - origin) * radius, 1e-9 * point.penalty,
                                       widest_margin_ * point.penalty);
      if (batch.shrinks(b) * std::abs(batch.correlations(i, b)) + margin >= point.penalty) {
        own.push_back({b, batch.columns[i]});
      }
    }
  }
  for (const Member& member : design_.comm().concatenate(own)) {
    batch.points[member.solution].dual_active.push_back(member.column);
  }
}

/// Brings in the best-scoring of `columns`. With `prune`, idle columns that score lower make room.
void PathWalker::renew_working_set(const Indices& columns, const Vector& scores, bool prune) {
  const parallel::Range owned = design_.owned();
  std::vector<bool> stays(working_set_.size(), !prune);
  for (const Index place : solver_.active()) stays[place] = true;
  for (Index place = 0; place < std::ssize(working_set_); ++place) {
    if (owned.contains(working_set_[place])) working_[working_set_[place] - owned.begin] = stays[place];
  }

  const Index wanted = least_newcomers + std::ssize(solver_.active());
  std::vector<Candidate> candidates;
  for (Index i = 0; i < std::ssize(columns); ++i) {
    if (!working_[columns[i] - owned.begin]) candidates.push_back({scores(i), columns[i]});
  }
  keep_best(candidates, wanted);
  candidates = design_.comm().concatenate(candidates);
  keep_best(candidates, wanted);
  Indices chosen;
  for (const Candidate& candidate : candidates) {
    chosen.push_back(candidate.column);
    if (owned.contains(candidate.column)) working_[candidate.column - owned.begin] = true;
  }
  std::ranges::sort(chosen);

  Indices kept;
  Indices renewed;
  for (Index place = 0; place < std::ssize(working_set_); ++place) {
    const auto found = std::ranges::lower_bound(chosen, working_set_[place]);
    const bool chosen_again = found != chosen.end() && *found == working_set_[place];
    if (chosen_again) chosen.erase(found);
    if (!chosen_again && !stays[place]) continue;
    kept.push_back(place);
    renewed.push_back(working_set_[place]);
  }
  solver_.change_columns(kept, design_.gather(chosen));
  renewed.insert(renewed.end(), chosen.begin(), chosen.end());
  working_set_ = renewed;
}

}  // namespace ensift::regression
