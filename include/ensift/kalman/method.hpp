#pragma once

#include <ensift/kalman/forward_model.hpp>
#include <ensift/kalman/misfit.hpp>
#include <ensift/kalman/policies.hpp>
#include <ensift/kalman/prior.hpp>
#include <ensift/kalman/state.hpp>

#include <memory>

namespace ensift::kalman {

/// The ends for which methods draw random numbers.
enum class Draw : std::uint32_t { first_ensemble = 100, noise, observations, order, selection };

/// Find u such that G(u) fits the data. Borrows its parts, which must outlive the method.
struct Problem {
  parallel::Communicator comm;
  ForwardModel& model;
  const Misfit& misfit;
  const Prior& prior;
  std::uint64_t seed = 0;

  [[nodiscard]] RandomStream stream(Draw purpose, Index step) const {
    return {.seed = seed,
            .purpose = static_cast<std::uint32_t>(purpose),
            .step = static_cast<std::uint32_t>(step)};
  }
};

/// A method reads the settings that it has a use for.
struct Settings {
  Index members = 256;
  /// Samples in a step, for a model that has samples.
  Index batch = 128;
  /// Samples that are screened in a step, to pick the batch from.
  Index pool = 128;
  /// The first ensemble's width, as a multiple of the prior's.
  double spread = 1;
  AdaptiveStep step{};
  Momentum momentum{};
  Noise noise{};
  /// If positive, all members are redrawn around their mean after each step, this wide relative to the prior.
  double refresh = 0;
  Precision precision = Precision::full;
};

struct StepReport {
  /// The misfit that the step started from, for each sample. Nothing if no step could be taken.
  std::optional<double> loss{};
  /// Set by a method that has finished by itself.
  std::optional<StopReason> stop{};
};

/// One way to move the ensemble. Both calls are collective, and keep all that lasts in the state.
class Method {
 public:
  virtual ~Method() = default;

  /// Fills a new state with the first ensemble and estimate.
  virtual void start(State& state) = 0;
  /// Takes step number `state.step`, and brings the estimate, evaluations and samples seen up to date.
  virtual StepReport step(State& state) = 0;
};

/// The method registered as `name`; an unknown name is an InputError.
std::unique_ptr<Method> make_method(std::string_view name, const Problem& problem, const Settings& settings);

}  // namespace ensift::kalman
