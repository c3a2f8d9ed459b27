#include <ensift/kalman/policies.hpp>

#include <ensift/kalman/state.hpp>

#include <array>

namespace ensift::kalman {
namespace {

Index last_step_evaluations(const State& state) {
  if (state.step < 2) return state.evaluations;
  const std::vector<double>& totals = state.history.at("evaluations");
  return state.evaluations - static_cast<Index>(totals[totals.size() - 2]);
}

}  // namespace

std::string_view name(StopReason reason) {
  constexpr std::array names = {"steps",       "seconds",   "evaluations", "converged",
                                "end_of_data", "requested", "stalled"};
  return names.at(static_cast<std::size_t>(reason));
}

std::optional<StopReason> Limits::reached(const State& state) const {
  if (state.step >= steps) return StopReason::steps;
  if (state.evaluations >= evaluations || last_step_evaluations(state) > evaluations - state.evaluations) {
    return StopReason::evaluations;
  }
  if (state.seconds >= seconds) return StopReason::seconds;
  return std::nullopt;
}

double Limits::fraction(const State& state) const {
  const auto share = [](Index used, Index limit) {
    return static_cast<double>(used) / static_cast<double>(limit);
  };
  return std::min(1.0, std::max({share(state.step, steps), share(state.evaluations, evaluations),
                                 state.seconds / seconds}));
}

}  // namespace ensift::kalman
