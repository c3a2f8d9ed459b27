#pragma once

#include <ensift/core/dense.hpp>

namespace ensift::kalman {

/// The loss |A s + b|^2 of a step s, and its Levenberg-Marquardt steps. Not collective.
class Quadratic {
 public:
  /// Lengths count each entry of a step in units of its `scale`; an entry whose scale is zero stays put.
  Quadratic(const MatrixView& a, const VectorView& b, Vector scale);

  /// What the undamped step takes off the loss.
  [[nodiscard]] double gain() const { return pull_.squaredNorm(); }
  [[nodiscard]] double length(const VectorView& step) const;
  /// The least damping under which the step is no longer than `radius`.
  [[nodiscard]] double damping(double radius) const;
  [[nodiscard]] Vector step(double damping) const;
  /// The step that answers another gradient than A'b.
  [[nodiscard]] Vector step(double damping, const VectorView& gradient) const;

 private:
  Vector scale_;
  Array values_;
  Matrix directions_;
  Vector pull_;
};

}  // namespace ensift::kalman
