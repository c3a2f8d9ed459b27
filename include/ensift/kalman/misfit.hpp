#pragma once

#include <ensift/core/dense.hpp>

namespace ensift::kalman {

/// The loss Psi(z, y) of a model's outputs z against the data y. Not collective.
class Misfit {
 public:
  virtual ~Misfit() = default;

  [[nodiscard]] virtual double value(const VectorView& outputs) const = 0;
  /// The derivative with respect to the outputs.
  [[nodiscard]] virtual Vector gradient(const VectorView& outputs) const = 0;
};

/// Psi = |z - y|^2 / 2 in the norm of independent noise with the given standard deviations.
class SquaredMisfit : public Misfit {
 public:
  SquaredMisfit(Vector observed, Vector noise) : observed_(std::move(observed)), noise_(std::move(noise)) {}

  [[nodiscard]] double value(const VectorView& outputs) const override {
    return (outputs - observed_).cwiseQuotient(noise_).squaredNorm() / 2;
  }
  [[nodiscard]] Vector gradient(const VectorView& outputs) const override {
    return (outputs - observed_).cwiseQuotient(noise_.cwiseAbs2());
  }

 private:
  Vector observed_;
  Vector noise_;
};

}  // namespace ensift::kalman
