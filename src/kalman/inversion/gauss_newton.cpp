// The iterated Kalman update (Bell and Cathey, 1993) with the safeguards of a trust-region solver. The
// ensemble is renewed around the estimate at each step, so it cannot collapse; a step is kept only if it
// lowers the loss; and the covariance is that of the last linearisation.
#include <algorithm>
#include <cmath>

#include "linearisation.hpp"
#include "quadratic.hpp"
#include "runs.hpp"

namespace ensift::kalman {
namespace {

/// The gain of a step that is a thousandth of a standard deviation long.
constexpr double negligible_gain = 1e-6;

struct Trial {
  Vector theta;
  double damping = 0;
  double length = 0;
  double predicted = 0;
  /// Known after the run, and minus infinity if that failed.
  double gain = -std::numeric_limits<double>::infinity();
  Vector residual{};

  [[nodiscard]] double ratio() const { return gain / predicted; }
};

/// The search along the Levenberg-Marquardt curve of one linearisation.
class Search {
 public:
  Search(const Inversion& problem, const Linearisation& linear, State& state)
      : problem_(problem), linear_(linear), state_(state), quadratic_(linear.a(), linear.b(), scales()) {}

  [[nodiscard]] double gain() const { return quadratic_.gain(); }

  /// Moves the estimate to the best of a few steps, shortening them until one lowers the loss. Returns
  /// false if none does.
  bool advance() {
    double& radius = state_.numbers["radius"];
    for (int round = 0; round < 12; ++round) {
      std::vector<Trial> trials = round == 0 ? plan({16 * radius, 4 * radius, radius, radius / 4})
                                             : plan({radius, radius / 3, radius / 9});
      if (trials.empty()) return false;
      const double shortest = trials.back().length;
      try_out(trials);
      if (trials.front().ratio() < 0.75) add_corrections(trials);
      const Trial* best = nullptr;
      for (const Trial& trial : trials) {
        // Beyond the radius, a lower loss that the linear model did not foresee may be another valley's.
        const bool trusted =
            trial.length > 1.1 * radius ? std::abs(trial.ratio() - 1) < 0.25 : trial.ratio() > 0.01;
        if (trusted && (best == nullptr || trial.gain > best->gain)) best = &trial;
      }
      if (best != nullptr) {
        radius = std::min(best->length * (best->ratio() > 0.75 ? 2 : 1), 1e6);
        accept(*best);
        return true;
      }
      radius = std::min(radius, shortest) / 3;
    }
    return false;
  }

  /// Takes the undamped step, which is too small for the loss to judge, unless that is clearly worse.
  void finish() {
    std::vector<Trial> trials = {trial_at(0)};
    try_out(trials);
    if (trials[0].gain > -3 * linear_.loss_noise()) accept(trials[0]);
  }

 private:
  /// A step is measured against the prior's width, or else against the parameter's own size. One that is near
  /// zero may also move as far as it takes to matter. One that presses on a bound stays there.
  [[nodiscard]] Vector scales() const {
    const Array theta = state_.estimate;
    const Array gradient = linear_.a().transpose() * linear_.b();
    const Array to_matter = linear_.b().norm() / linear_.a().colwise().norm().transpose().array().max(1e-300);
    const Array scales =
        (problem_.precision.array() > 0).select(theta.abs().max(2), theta.abs().max(to_matter.min(1)));
    return ((theta <= problem_.lower.array() && gradient > 0) ||
            (theta >= problem_.upper.array() && gradient < 0))
        .select(0.0, scales);
  }

  [[nodiscard]] Trial trial_at(double damping) const {
    const Vector step = quadratic_.step(damping);
    const Vector theta = problem_.clamped(state_.estimate + step);
    return {theta, damping, quadratic_.length(step), linear_.predicted_gain(theta - state_.estimate)};
  }

  /// Steps within the descending `radii`, each at most half as long as the last.
  [[nodiscard]] std::vector<Trial> plan(const std::vector<double>& radii) const {
    std::vector<Trial> trials;
    for (const double radius : radii) {
      if (!trials.empty() && radius > trials.back().length / 2) continue;
      const Trial trial = trial_at(quadratic_.damping(radius));
      if (trial.length > 1e-15 && trial.predicted > linear_.loss_noise()) trials.push_back(trial);
    }
    // Bounds can spoil all the longer steps.
    if (trials.empty() && radii.back() > 1e-6) return plan({radii.back() / 8});
    return trials;
  }

  void try_out(std::vector<Trial>& trials) {
    Matrix thetas(problem_.unknowns(), std::ssize(trials));
    for (Index k = 0; k < thetas.cols(); ++k) thetas.col(k) = trials[k].theta;
    const Vector residual = state_.arrays.at("residual");
    // A step that overshoots is no failure of the model's.
    const Runs runs = run(problem_, ensemble_of(problem_.comm, thetas), state_, 1e9 * (residual.norm() + 1));
    const double loss = linear_.loss(state_.estimate, residual);
    for (Index k = 0; k < thetas.cols(); ++k) {
      if (!runs.good(k)) continue;
      Trial& trial = trials[k];
      trial.residual = member_of(runs.residuals, k);
      if (!trial.residual.allFinite()) {
        trial.residual = filled(trial.residual, linear_.predicted_residual(trial.theta - state_.estimate));
      }
      trial.gain = loss - linear_.loss(trial.theta, trial.residual);
    }
  }

  /// Bends each step that fell short back into the valley, by answering the part of its residual that the
  /// linear model missed: the geodesic acceleration of Transtrum and Sethna.
  void add_corrections(std::vector<Trial>& trials) {
    std::vector<Trial> corrected;
    for (const Trial& trial : trials) {
      if (trial.residual.size() == 0 || trial.ratio() >= 0.75) continue;
      const Vector missed = trial.residual - linear_.predicted_residual(trial.theta - state_.estimate);
      const Vector correction = quadratic_.step(trial.damping, linear_.gradient_of(missed));
      if (quadratic_.length(correction) > trial.length / 2) continue;
      corrected.push_back(
          {problem_.clamped(trial.theta + correction), trial.damping, trial.length, trial.predicted});
    }
    if (corrected.empty()) return;
    try_out(corrected);
    trials.insert(trials.end(), corrected.begin(), corrected.end());
  }

  void accept(const Trial& trial) {
    state_.estimate = trial.theta;
    state_.arrays["residual"] = trial.residual;
  }

  const Inversion& problem_;
  const Linearisation& linear_;
  State& state_;
  Quadratic quadratic_;
};

class GaussNewton : public InversionMethod {
 public:
  using InversionMethod::InversionMethod;

  void start(State& state) override {
    run_start(problem(), state);
    state.numbers["radius"] = 0.5;
  }

  StepReport step(State& state) override {
    const Linearisation linear(problem(), state);
    StepReport report{.loss = state.arrays.at("residual").squaredNorm() / 2};
    Search search(problem(), linear, state);
    linear.describe(state);
    double& stalls = state.numbers["stalls"];
    // A direction counts as hidden only once fresh widths have hidden it too.
    const bool sure = stalls > 0 || state.arrays.at("sd").allFinite();
    const bool arrived = search.gain() < std::max(negligible_gain, 3 * linear.loss_noise());
    if (arrived && sure) {
      search.finish();
      stalls = 0;
      report.stop = StopReason::converged;
    } else if (!arrived && search.advance()) {
      stalls = 0;
    } else if (sure && search.gain() < std::max(1e-3, 30 * linear.loss_noise())) {
      stalls = 0;
      report.stop = StopReason::converged;
    } else if (++stalls < 3) {
      // The slopes may have been measured over the wrong widths.
      state.arrays.erase("widths");
      state.numbers["roughness"] = 0;
      state.numbers["radius"] = 0.5 / stalls;
    } else {
      report.stop = StopReason::stalled;
    }
    return report;
  }
};

}  // namespace

std::unique_ptr<InversionMethod> make_gauss_newton(const Inversion& problem) {
  return std::make_unique<GaussNewton>(problem);
}

}  // namespace ensift::kalman
