#pragma once

#include <ensift/models/network/architecture.hpp>
#include <ensift/tasks/early_end.hpp>

#include "dataset.hpp"
#include "options.hpp"

namespace ensift::tasks {

Plan plan_training(const parallel::Communicator& comm, const Dataset& data,
                   const models::Architecture& architecture, const TrainingOptions& options);

}  // namespace ensift::tasks
