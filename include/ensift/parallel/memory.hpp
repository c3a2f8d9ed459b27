#pragma once

#include <ensift/parallel/communicator.hpp>

namespace ensift::parallel {

/// In bytes, for one rank.
struct Memory {
  /// The most that any rank holds now.
  double held = 0;
  /// The least that any rank can grow by, if all on its node grow alike.
  double spare = 0;
};

/// Collective. Heeds the node's free memory, control groups, Slurm's grant and `ulimit -v`.
Memory measure_memory(const Communicator& comm);

}  // namespace ensift::parallel
