// A plain evolution strategy, for comparison: mirrored draws, with Adam on the estimated gradient, after
// Salimans, Ho, Chen, Sidor and Sutskever, "Evolution strategies as a scalable alternative to reinforcement
// learning" (2017). It uses one number of each member, its loss, where a Kalman step uses all its outputs.
#include "registry.hpp"

namespace ensift::kalman {
namespace {

class EvolutionStrategy : public Method {
 public:
  EvolutionStrategy(Problem problem, const Settings& settings)
      : problem_(std::move(problem)), settings_(settings) {}

  void start(State& state) override {
    state.estimate = problem_.prior.mean();
    state.arrays["first_moment"] = state.arrays["second_moment"] = Vector::Zero(state.estimate.size());
  }

  StepReport step(State& state) override {
    const Index samples = problem_.model.next_batch(state.samples_seen, settings_.batch);
    if (samples == 0) return {.stop = StopReason::end_of_data};
    const Index pairs = std::max<Index>(settings_.members / 2, 1);
    Ensemble draws(problem_.comm, pairs, state.estimate.size());
    problem_.prior.add_draws(problem_.stream(Draw::noise, state.step), settings_.spread, draws);
    const Vector above = losses(state.estimate, 1, draws);
    const Vector below = losses(state.estimate, -1, draws);
    state.samples_seen += samples;
    state.evaluations += 2 * pairs * samples;

    // g = sum over j of (Psi(u + e_j) - Psi(u - e_j)) e_j; Adam makes its scale immaterial.
    Vector gradient = draws.local() * (above - below);
    problem_.comm.sum_in_place(gradient);

    const auto count = static_cast<double>(state.step + 1);
    const auto average = [&](const char* name, double memory, const Vector& value) -> Array {
      Matrix& moment = state.arrays.at(name);
      moment = memory * moment + (1 - memory) * value;
      return moment / (1 - std::pow(memory, count));
    };
    const Array first = average("first_moment", 0.9, gradient);
    const Array second = average("second_moment", 0.999, gradient.cwiseAbs2());
    state.estimate.array() -=
        settings_.step.size * first / (second.sqrt() + std::numeric_limits<double>::min());
    return {.loss = problem_.comm.sum(above.sum() + below.sum()) / static_cast<double>(2 * pairs * samples)};
  }

 private:
  /// Of this rank's members centre + sign * draw.
  Vector losses(const Vector& centre, double sign, const Ensemble& draws) {
    Ensemble members(problem_.comm, draws.blocks(), centre.size());
    members.local() = (sign * draws.local()).colwise() + centre;
    const Ensemble outputs = problem_.model.evaluate(members);
    Vector values(outputs.local().cols());
    for (Index j = 0; j < values.size(); ++j) values[j] = problem_.misfit.value(outputs.local().col(j));
    return values;
  }

  Problem problem_;
  Settings settings_;
};

}  // namespace

std::unique_ptr<Method> make_es(const Problem& problem, const Settings& settings) {
  return std::make_unique<EvolutionStrategy>(problem, settings);
}

}  // namespace ensift::kalman
