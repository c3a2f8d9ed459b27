#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/parallel/communicator.hpp>
#include <ensift/parallel/petsc.hpp>

#include <petscvec.h>

namespace ensift::parallel {

/// A PETSc Vec of `blocks` blocks of `block_size` entries, with whole blocks on each rank as
/// `Communicator::share` deals them. It starts at zero.
class BlockVector {
 public:
  /// Collective. Refuses a size that PETSc's integers cannot count.
  BlockVector(const Communicator& comm, Index blocks, Index block_size = 1);

  [[nodiscard]] const Communicator& comm() const { return comm_; }
  [[nodiscard]] Index blocks() const { return blocks_; }
  [[nodiscard]] Range owned() const { return comm_.share(blocks_); }
  [[nodiscard]] Vec vec() const;

  /// This rank's blocks, one a column. It is the Vec's own storage.
  Eigen::Map<Matrix> local() { return {local_.data(), local_.rows(), local_.cols()}; }
  [[nodiscard]] const Matrix& local() const { return local_; }

  /// Collective. All the entries, on every rank: for vectors that are small.
  [[nodiscard]] Vector gathered() const;
  /// Collective.
  [[nodiscard]] double norm(NormType type) const;

 private:
  Communicator comm_;
  Index blocks_;
  Matrix local_;
  Owned<Vec, VecDestroy> vec_;
};

}  // namespace ensift::parallel
