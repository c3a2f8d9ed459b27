#pragma once

#include <ensift/kalman/solve.hpp>

#include "checkpoints.hpp"

namespace ensift::tasks {

/// Collective. Fills `state` from the job's checkpoint, if it has one, and returns that for what else it
/// holds.
std::optional<io::Hdf5Reader> restore(const parallel::Communicator& comm, Checkpoints& checkpoints,
                                      kalman::State& state);

/// Collective. `kalman::solve`, with a checkpoint on offer before each step. `more` adds to each what the
/// model has to remember.
kalman::StopReason resumable_solve(const parallel::Communicator& comm, Checkpoints& checkpoints,
                                   kalman::Method& method, const kalman::Limits& limits, kalman::State& state,
                                   const kalman::Observer& observer, const Checkpoints::Contents& more = {});

}  // namespace ensift::tasks
