#include "quadratic.hpp"

#include <cmath>

namespace ensift::kalman {

Quadratic::Quadratic(const MatrixView& a, const VectorView& b, Vector scale) : scale_(std::move(scale)) {
  const Svd parts = svd(a * scale_.asDiagonal());
  const Vector kept = (parts.values.array() > 1e-15 * parts.values[0]).cast<double>();
  values_ = (kept.array() > 0).select(parts.values, 1.0);
  directions_ = scale_.asDiagonal() * parts.v * kept.asDiagonal();
  pull_ = kept.cwiseProduct(parts.u.transpose() * b);
}

double Quadratic::length(const VectorView& step) const {
  return (scale_.array() > 0).select(step.cwiseQuotient(scale_), 0.0).norm();
}

double Quadratic::damping(double radius) const {
  // Newton's method on 1 / length, which is concave and nearly linear in the damping (Hebden).
  double damping = 0;
  for (int iteration = 0; iteration < 100; ++iteration) {
    const Array shifted = values_.square() + damping;
    const Array parts = values_ * pull_.array() / shifted;
    const double length = parts.matrix().norm();
    if (length <= 1.01 * radius) break;
    damping += (length / radius - 1) * length * length / (parts.square() / shifted).sum();
  }
  return damping;
}

Vector Quadratic::step(double damping) const {
  return -directions_ * (values_ * pull_.array() / (values_.square() + damping)).matrix();
}

Vector Quadratic::step(double damping, const VectorView& gradient) const {
  return -directions_ *
         ((directions_.transpose() * gradient).array() / (values_.square() + damping)).matrix();
}

}  // namespace ensift::kalman
