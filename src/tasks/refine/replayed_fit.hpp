#pragma once

#include <ensift/models/shooting.hpp>

namespace ensift::tasks {

/// Collective. `models::shoot`, as a pass that a resumed job does not repeat.
models::ShootingFit shoot_or_recall(const parallel::Communicator& comm, const models::Trajectories& data,
                                    const models::Coefficients& coefficients, const models::Path& from);

}  // namespace ensift::tasks
