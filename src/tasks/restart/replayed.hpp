#pragma once

#include <ensift/parallel/replay.hpp>

#include "checkpoints.hpp"

namespace ensift::tasks {

/// Collective. While the result lives, the job's costly passes go into its checkpoints, and those that the
/// last checkpoint holds are not done again. Borrows `checkpoints`.
parallel::Replay replay_passes(const parallel::Communicator& comm, Checkpoints& checkpoints);

}  // namespace ensift::tasks
