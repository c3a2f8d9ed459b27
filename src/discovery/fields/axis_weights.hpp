#pragma once

#include <ensift/core/differences.hpp>
#include <ensift/discovery/field_file.hpp>

#include <vector>

namespace ensift::discovery {

inline constexpr int highest_derivative = 4;

/// Test functions phi = (1 - s^2)^8 along one axis, each on a window of consecutive grid points.
class AxisWindows {
 public:
  static constexpr Index least_width = 9;

  /// Windows of `width` points, about `stride` apart, from one end of the axis to the other. None spans a
  /// gap, which is a step several times as long as its neighbours.
  AxisWindows(const Axis& axis, Index width, Index stride);

  [[nodiscard]] Index count() const { return std::ssize(starts_); }
  [[nodiscard]] parallel::Range points(Index window) const {
    return {starts_[window], starts_[window] + width_};
  }
  /// Column k, times f at the window's points, is the mean of the k-th derivative of f under phi.
  [[nodiscard]] const Matrix& weights(Index window) const { return weights_[even_ ? 0 : window]; }

 private:
  Index width_;
  bool even_;
  Indices starts_;
  std::vector<Matrix> weights_;
};

}  // namespace ensift::discovery
