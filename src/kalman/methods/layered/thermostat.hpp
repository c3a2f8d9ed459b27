#pragma once

#include <ensift/kalman/state.hpp>

#include <algorithm>
#include <cmath>

namespace ensift::kalman {

/// Sets the damping. The noise of the steps keeps the mean's loss above that of its running average, by more
/// the less it is damped. The thermostat holds that excess at a set level, which falls as the run goes on.
///
/// A view of entries in the state, which it borrows.
class Thermostat {
 public:
  explicit Thermostat(State& state)
      : step_(static_cast<double>(state.step)),
        log_damping_(state.numbers["log_damping"]),
        mean_loss_(state.numbers["mean_loss"]),
        average_loss_(state.numbers["average_loss"]) {}

  /// The variance of a sample's noise, as a multiple of the variance that the ensemble predicts for it.
  [[nodiscard]] double damping() const { return std::exp(log_damping_); }

  /// Takes in both losses on the same samples.
  void observe(double mean_loss, double average_loss) {
    const double weight = average_loss_ > 0 ? smoothing : 1;
    mean_loss_ += weight * (mean_loss - mean_loss_);
    average_loss_ += weight * (average_loss - average_loss_);
    if (average_loss_ <= 0) return;
    const double wanted =
        std::min(excess_share * average_loss_, most_excess) / std::sqrt(1 + step_ / cooling_steps);
    const double error = (mean_loss_ - average_loss_) / wanted - 1;
    change(rate * std::clamp(error, -1.0, 1.0));
  }

  /// After steps that had to be taken back.
  void cool() { change(std::log(4.0)); }

 private:
  /// The excess at the start: a share of the loss, with a cap for problems whose loss stays high.
  static constexpr double excess_share = 0.4;
  static constexpr double most_excess = 0.04;
  static constexpr double cooling_steps = 500;
  static constexpr double smoothing = 0.2;
  /// The most that one observation changes the damping's logarithm.
  static constexpr double rate = 0.03;

  void change(double by) { log_damping_ = std::clamp(log_damping_ + by, 0.0, 20.0); }

  double step_;
  double& log_damping_;
  double& mean_loss_;
  double& average_loss_;
};

}  // namespace ensift::kalman
