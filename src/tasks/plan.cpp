#include "plan.hpp"

#include <ensift/parallel/memory.hpp>

#include <petscsystypes.h>

#include <limits>

namespace ensift::tasks {

void review(const Job& job, const Plan& plan) {
  constexpr auto most_entries = static_cast<double>(std::numeric_limits<PetscInt>::max());
  if (plan.vector_entries > most_entries) {
    throw InputError(
        "this job needs a vector of {:.0f} values, more than the {:.0f} that this PETSc can count; build "
        "against "
        "a PETSc with 64-bit indices, or {}",
        plan.vector_entries, most_entries, plan.remedy);
  }
  const parallel::Memory memory = parallel::measure_memory(job.comm);
  const double needed = memory.held + job.comm.max(plan.bytes);
  const double at_hand = memory.held + memory.spare;
  if (needed > at_hand) {
    throw InputError(
        "this job needs about {:.3g} GB of memory for each rank, and each of its {} has {:.3g} GB; {}",
        needed / 1e9, job.comm.size(), at_hand / 1e9, plan.remedy);
  }
  if (job.dry_run) throw DryRun(plan, needed, at_hand);
}

}  // namespace ensift::tasks
