#pragma once

#include <ensift/kalman/method.hpp>

#include <functional>

namespace ensift::kalman {

/// Called on every rank after each step: for progress, validation and checkpoints. Returning false, on any
/// rank, stops the solve.
using Observer = std::function<bool(State& state)>;

/// Collective. The outer loop of every method: starts `state` if it is new, steps until a limit is reached
/// or the method has finished, and returns why it stopped. Throws a SolveError if the estimate stops being
/// finite.
StopReason solve(const parallel::Communicator& comm, Method& method, const Limits& limits, State& state,
                 const Observer& observer = {});

}  // namespace ensift::kalman
