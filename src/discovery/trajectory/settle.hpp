#pragma once

#include "methods/method.hpp"
#include "trajectory/likelihood.hpp"

namespace ensift::discovery {

/// Fits models on the trajectories themselves.
class TrajectoryEstimator : public Estimator {
 public:
  TrajectoryEstimator(Likelihood likelihood, TrajectoryFit fit)
      : likelihood_(std::move(likelihood)), fit_(std::move(fit)) {}

  double fit(Model& model, const std::vector<Constraint>& constraints) override;
  std::vector<Evidence> evidence(const Model& model, const Rivals& rivals, Index groups) override;

  /// The standard deviation of each state's measurement noise, as a multiple of the first estimate.
  [[nodiscard]] Array noise_factors() const { return fit_.variances.measurement.sqrt(); }

 private:
  Likelihood likelihood_;
  TrajectoryFit fit_;
};

/// Collective. Decides among the candidates of `rankings` and their neighbours by the likelihood of the
/// trajectories, and ranks them anew. Returns nothing, and changes nothing, if no candidate can be
/// integrated.
std::optional<TrajectoryEstimator> settle_on_trajectories(const SampleForm& form, const Knowledge& knowledge,
                                                          const Settings& settings,
                                                          std::vector<Ranking>& rankings, Progress& progress);

}  // namespace ensift::discovery
