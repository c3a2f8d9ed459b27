#pragma once

#include <cstddef>
#include <vector>

namespace ensift {

/// Signed, as Eigen's is. Kept apart from dense.hpp for code that needs no matrices.
using Index = std::ptrdiff_t;
using Indices = std::vector<Index>;

}  // namespace ensift
