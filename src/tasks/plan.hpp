#pragma once

#include <ensift/tasks/early_end.hpp>
#include <ensift/tasks/job.hpp>

namespace ensift::tasks {

/// Collective. Refuses a job that PETSc cannot count or the memory cannot hold, and ends a dry run.
void review(const Job& job, const Plan& plan);

}  // namespace ensift::tasks
