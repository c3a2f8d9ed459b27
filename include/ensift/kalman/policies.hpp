#pragma once

#include <ensift/core/index.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string_view>

namespace ensift::kalman {

struct State;

/// h_n = h / (epsilon + |D|).
struct AdaptiveStep {
  double size = 1;
  double epsilon = 0.5;

  [[nodiscard]] double operator()(double coupling_norm) const { return size / (epsilon + coupling_norm); }
};

/// Nesterov's weight n / (n + 3), up to a cap: 0 turns momentum off, and 1 leaves it as published.
struct Momentum {
  double cap = 0.9;

  [[nodiscard]] double operator()(Index step) const {
    return std::min(cap, static_cast<double>(step) / static_cast<double>(step + 3));
  }
};

/// The noise added to the members after a step, as a multiple of a draw from the prior.
struct Noise {
  double scale = 0;
  /// Whether its covariance is proportional to sqrt(h_n), as published, or steady.
  bool follows_step = false;

  [[nodiscard]] double operator()(double step_size) const {
    return follows_step ? scale * std::pow(step_size, 0.25) : scale;
  }
};

enum class StopReason { steps, seconds, evaluations, converged, end_of_data, requested, stalled };

/// As results and JSON spell it.
std::string_view name(StopReason reason);

/// The first limit that is reached ends a solve.
struct Limits {
  Index steps = std::numeric_limits<Index>::max();
  /// No step is begun that would pass this if it cost as much as the last.
  Index evaluations = std::numeric_limits<Index>::max();
  double seconds = std::numeric_limits<double>::infinity();

  [[nodiscard]] std::optional<StopReason> reached(const State& state) const;
  /// How much of the nearest limit is used up, from 0 to 1.
  [[nodiscard]] double fraction(const State& state) const;
};

}  // namespace ensift::kalman
