#include "resumable_solve.hpp"

#include "kalman_state.hpp"

namespace ensift::tasks {
namespace {

/// Just before a step, it is settled that the solve goes on. After one, a resumed solve could miss its end.
class Offering : public kalman::Method {
 public:
  Offering(kalman::Method& method, Checkpoints& checkpoints, const Checkpoints::Contents& contents)
      : method_(method), checkpoints_(checkpoints), contents_(contents) {}

  void start(kalman::State& state) override { method_.start(state); }

  kalman::StepReport step(kalman::State& state) override {
    checkpoints_.offer(contents_);
    return method_.step(state);
  }

 private:
  kalman::Method& method_;
  Checkpoints& checkpoints_;
  const Checkpoints::Contents& contents_;
};

}  // namespace

std::optional<io::Hdf5Reader> restore(const parallel::Communicator& comm, Checkpoints& checkpoints,
                                      kalman::State& state) {
  std::optional<io::Hdf5Reader> saved = checkpoints.take_saved();
  if (saved && saved->has("state")) state = read_state(comm, *saved);
  return saved;
}

kalman::StopReason resumable_solve(const parallel::Communicator& comm, Checkpoints& checkpoints,
                                   kalman::Method& method, const kalman::Limits& limits, kalman::State& state,
                                   const kalman::Observer& observer, const Checkpoints::Contents& more) {
  const Checkpoints::Contents contents = [&](io::ResultWriter& file) {
    write_state(file, state);
    if (more) more(file);
  };
  Offering offering(method, checkpoints, contents);
  try {
    using enum kalman::StopReason;
    const kalman::StopReason reason = kalman::solve(comm, offering, limits, state, observer);
    if (reason == steps || reason == seconds || reason == evaluations) checkpoints.keep(contents);
    return reason;
  } catch (const parallel::Interrupted&) {
    checkpoints.stop();
  }
}

}  // namespace ensift::tasks
