#include <ensift/parallel/block_vector.hpp>

#include <ensift/core/errors.hpp>

#include <limits>

namespace ensift::parallel {

BlockVector::BlockVector(const Communicator& comm, Index blocks, Index block_size)
    : comm_(comm), blocks_(blocks) {
  constexpr Index limit = std::numeric_limits<PetscInt>::max();
  if (block_size > 0 && blocks > limit / block_size) {
    throw InputError(
        "{} x {} values are more than the {} that this PETSc can count; use fewer, or build against a PETSc "
        "with 64-bit indices",
        blocks, block_size, limit);
  }
  local_.setZero(block_size, owned().size());
  check(VecCreateMPIWithArray(comm.handle(), 1, static_cast<PetscInt>(local_.size()),
                              static_cast<PetscInt>(blocks * block_size), local_.data(), vec_.out()));
}

Vec BlockVector::vec() const {
  // PETSc cannot see writes through local(). Taking and restoring the array drops its cached norms, and on
  // every rank: one that kept them would skip a reduction that the others wait in.
  PetscScalar* entries = nullptr;
  check(VecGetArray(vec_.get(), &entries));
  check(VecRestoreArray(vec_.get(), &entries));
  return vec_.get();
}

Vector BlockVector::gathered() const {
  const std::vector<double> all = comm_.concatenate(local_);
  return Eigen::Map<const Vector>(all.data(), std::ssize(all));
}

double BlockVector::norm(NormType type) const {
  PetscReal value = 0;
  check(VecNorm(vec(), type, &value));
  return value;
}

}  // namespace ensift::parallel
