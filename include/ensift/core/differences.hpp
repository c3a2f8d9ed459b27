#pragma once

#include <ensift/core/dense.hpp>

namespace ensift {

/// Weights on `nodes` that give the derivative of that `order`, at `at`, of the polynomial through them.
Vector difference_weights(const VectorView& nodes, double at, int order);

}  // namespace ensift
