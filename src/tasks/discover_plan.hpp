#pragma once

#include <ensift/discovery/discover.hpp>
#include <ensift/tasks/early_end.hpp>

namespace ensift::tasks {

Plan plan_discovery(const parallel::Communicator& comm, const discovery::Records& records,
                    const discovery::Settings& settings);
/// For fields.
Plan plan_discovery(const discovery::Form& form, const discovery::Settings& settings);

}  // namespace ensift::tasks
