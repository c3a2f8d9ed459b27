#pragma once

#include <ensift/kalman/method.hpp>
#include <ensift/models/graph/prior.hpp>

namespace ensift::models {

/// One Kalman step from `GraphPrior::square_root`. The model is linear and that ensemble has no sampling
/// error, so the step lands on the posterior mean. All fields share the members. Borrows its parts.
///
/// It leaves the array "held_out" in the state: each observation as all the others predict it.
class SquareRootStep : public kalman::Method {
 public:
  /// `model` gives one field's values at the nodes of `observed`.
  SquareRootStep(const GraphPrior& prior, kalman::ForwardModel& model, const NodeObservations& observed)
      : prior_(prior), model_(model), observed_(observed) {}

  void start(kalman::State& state) override;
  kalman::StepReport step(kalman::State& state) override;

 private:
  const GraphPrior& prior_;
  kalman::ForwardModel& model_;
  const NodeObservations& observed_;
};

}  // namespace ensift::models
