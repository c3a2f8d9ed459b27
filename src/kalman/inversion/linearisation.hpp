#pragma once

#include "slopes.hpp"

namespace ensift::kalman {

/// The posterior of the model that is linear around the state's estimate. All but `predicted_gain` and
/// `loss` is collective.
class Linearisation {
 public:
  /// Runs the model to measure its slopes.
  Linearisation(const Inversion& problem, State& state);

  /// |r / sigma|^2 + |theta|^2, the last over the entries with a prior.
  [[nodiscard]] double loss(const Vector& theta, const Vector& residual) const;
  /// What a step should take off the loss.
  [[nodiscard]] double predicted_gain(const Vector& step) const;
  /// How far the model's roughness alone moves the loss.
  [[nodiscard]] double loss_noise() const { return loss_noise_; }
  [[nodiscard]] Vector predicted_residual(const Vector& step) const;
  /// Half the change in the loss's gradient if the residuals were off by `error`.
  [[nodiscard]] Vector gradient_of(const Vector& error) const;

  /// Up to a constant, the loss after a step s is |a s + b|^2. Directions that the slopes' errors hide are
  /// left out.
  [[nodiscard]] const Matrix& a() const { return a_; }
  [[nodiscard]] const Vector& b() const { return b_; }

  /// Writes the arrays that `InversionMethod` lists, and the "root" of the covariance.
  void describe(State& state) const;

 private:
  void resolve(const Matrix& factor, const Vector& errors);

  const Inversion& problem_;
  parallel::Range rows_;
  Vector residual_;
  Vector noise_;
  /// This rank's rows, divided by the noise.
  Matrix slopes_;
  double loss_noise_ = 0;
  Matrix a_;
  Vector b_;
  Matrix root_;
  Vector sd_;
};

}  // namespace ensift::kalman
