#pragma once

#include <ensift/core/index.hpp>

#include <span>

namespace ensift::models {

/// The copies of a system in flight. `rows` is a multiple of `lane_padding`; a matrix has that many rows, and
/// a column for each state.
struct LaneArrays {
  Index rows;
  Index states;
  /// The states, and the largest size that each has had.
  double* y;
  double* peak;
  /// The point where the rates are evaluated; after a step, its result.
  double* point;
  /// One matrix for each stage, one after another.
  double* stages;
  /// For each copy: the length of its interval, what is left of it, the step that it would like to take, and
  /// the step that it is taking.
  const double* span;
  double* left;
  double* wish;
  double* step;
};

constexpr Index lane_padding = 8;

/// point = y + step * sum over s of weights[s] * stage s
void combine_stages(const LaneArrays& lanes, std::span<const double> weights);

/// Judges the step to `point` by its error, step * sum over s of errors[s] * stage s. Where it is accepted, y
/// moves there and the first stage takes the last one's values. Sets every copy's next step, and returns
/// whether any has some way left.
bool control_steps(const LaneArrays& lanes, std::span<const double> errors, double tolerance);

}  // namespace ensift::models
