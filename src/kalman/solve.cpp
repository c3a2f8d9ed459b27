#include <ensift/kalman/solve.hpp>

#include <ensift/core/errors.hpp>
#include <ensift/core/progress.hpp>

namespace ensift::kalman {

StopReason solve(const parallel::Communicator& comm, Method& method, const Limits& limits, State& state,
                 const Observer& observer) {
  const Stopwatch clock;
  const double earlier_seconds = state.seconds;
  if (state.estimate.size() == 0) method.start(state);
  while (true) {
    if (const auto reason = limits.reached(state)) return *reason;
    const StepReport report = method.step(state);
    // The ranks must agree on the time, or they would stop at different steps.
    state.seconds = earlier_seconds + comm.max(clock.seconds());
    if (!state.estimate.allFinite()) {
      throw SolveError("the ensemble diverged at step {}: its mean is no longer finite", state.step + 1);
    }
    bool go_on = true;
    if (report.loss) {
      ++state.step;
      state.history["evaluations"].push_back(static_cast<double>(state.evaluations));
      state.history["seconds"].push_back(state.seconds);
      state.history["loss"].push_back(*report.loss);
      go_on = !observer || !comm.any(!observer(state));
    }
    if (report.stop) return *report.stop;
    if (!go_on) return StopReason::requested;
  }
}

}  // namespace ensift::kalman
