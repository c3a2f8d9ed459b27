#pragma once

#include <ensift/parallel/block_vector.hpp>

namespace ensift::parallel {

/// Collective. With the blocks as the columns of a matrix: this rank's share of its rows.
Matrix own_rows(const BlockVector& blocks);

}  // namespace ensift::parallel
