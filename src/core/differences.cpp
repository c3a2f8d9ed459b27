#include <ensift/core/differences.hpp>

namespace ensift {

Vector difference_weights(const VectorView& nodes, double at, int order) {
  Vector weights(nodes.size());
  for (Index j = 0; j < nodes.size(); ++j) {
    // The derivatives at `at` of Lagrange's polynomial for node j, one factor at a time.
    Vector derivatives = Vector::Unit(order + 1, 0);
    for (Index i = 0; i < nodes.size(); ++i) {
      if (i == j) continue;
      for (int k = order; k >= 0; --k) {
        const double lower = k > 0 ? k * derivatives(k - 1) : 0;
        derivatives(k) = ((at - nodes(i)) * derivatives(k) + lower) / (nodes(j) - nodes(i));
      }
    }
    weights(j) = derivatives(order);
  }
  return weights;
}

}  // namespace ensift
