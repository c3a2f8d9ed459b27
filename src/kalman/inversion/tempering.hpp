#pragma once

#include "inversion.hpp"

namespace ensift::kalman {

/// Carries an ensemble from the prior to the posterior by Kalman updates whose weights h add up to 1, or to
/// 1 / sigma^2 if the noise is estimated. The state holds their sum so far as "weight".
class Tempering : public InversionMethod {
 public:
  using InversionMethod::InversionMethod;

  void start(State& state) final;
  StepReport step(State& state) final;

 protected:
  /// The weight of step number `step`, of which `remaining` is left. By default, the data-misfit controller
  /// of Iglesias and Yang (2021), given each member's misfit |r|^2 / 2.
  [[nodiscard]] virtual double weight(const Vector& misfits, double remaining, Index step) const;
  /// By default with perturbed observations, and localised if the settings say so.
  virtual void update(Ensemble& members, Ensemble residuals, double weight, Index step) const;
};

}  // namespace ensift::kalman
