#include "axis_weights.hpp"

#include <algorithm>
#include <cmath>

namespace ensift::discovery {
namespace {

constexpr int bump_power = 8;

/// The k-th derivative of (1 - s^2)^p, from (1 - s^2) f[k+1] = 2 (k - p) s f[k] + k (k - 1 - 2p) f[k-1].
Matrix bump_derivatives(const Array& s) {
  const Array base = 1 - s.square();
  Matrix f = Matrix::Zero(s.size(), highest_derivative + 1);
  f.col(0) = base.pow(bump_power);
  for (int k = 0; k < highest_derivative; ++k) {
    f.col(k + 1) = (2.0 * (k - bump_power) * s * f.col(k).array() +
                    k * (k - 1.0 - 2 * bump_power) * f.col(std::max(k - 1, 0)).array()) /
                   base;
  }
  return f;
}

/// The k-th derivatives of the Legendre polynomials up to `degree`, for each k:
/// P[n+1]^(k) = P[n-1]^(k) + (2n + 1) P[n]^(k-1).
std::vector<Matrix> legendre_derivatives(const Array& s, int degree) {
  std::vector<Matrix> p(highest_derivative + 1, Matrix::Zero(s.size(), degree + 1));
  p[0].col(0).setOnes();
  p[0].col(1) = s;
  p[1].col(1).setOnes();
  for (int n = 1; n < degree; ++n) {
    p[0].col(n + 1) = ((2.0 * n + 1) * s * p[0].col(n).array() - n * p[0].col(n - 1).array()) / (n + 1);
    for (int k = 1; k <= highest_derivative; ++k) {
      p[k].col(n + 1) = p[k].col(n - 1) + (2.0 * n + 1) * p[k - 1].col(n);
    }
  }
  return p;
}

Matrix window_weights(const Vector& x) {
  const Index n = x.size();
  // phi reaches zero one step beyond either end. A falling axis has a negative radius.
  Array padded(n + 2);
  padded << 2 * x(0) - x(1), x, 2 * x(n - 1) - x(n - 2);
  const double radius = (padded(n + 1) - padded(0)) / 2;
  const Array s = (x.array() - padded(0)) / radius - 1;

  // By parts, the integral of phi f^(k) is that of (-1)^k phi^(k) f; here by the trapezoidal rule.
  Matrix weights = (padded.tail(n) - padded.head(n)).matrix().asDiagonal() * bump_derivatives(s);
  weights /= weights.col(0).sum();
  // That rule fails on narrow windows and uneven steps. The least change that makes the identity exact
  // for polynomials of a high degree mends both, and leaves wide, even windows as they are.
  const int degree = static_cast<int>(std::min<Index>({n - 1, 8 + n / 5, 16}));
  const std::vector<Matrix> p = legendre_derivatives(s, degree);
  Matrix defects(degree + 1, highest_derivative + 1);
  for (int k = 0; k <= highest_derivative; ++k) {
    if (k % 2 == 1) weights.col(k) *= -1;
    defects.col(k) = p[k].transpose() * weights.col(0) - p[0].transpose() * weights.col(k);
  }
  weights += least_squares(p[0].transpose(), defects);
  for (int k = 1; k <= highest_derivative; ++k) weights.col(k) /= std::pow(radius, k);
  return weights;
}

bool has_gap(const Vector& x) {
  Array steps = (x.tail(x.size() - 1) - x.head(x.size() - 1)).cwiseAbs();
  std::ranges::sort(steps);
  return steps(steps.size() - 1) > 5 * steps(3 * steps.size() / 4);
}

}  // namespace

AxisWindows::AxisWindows(const Axis& axis, Index width, Index stride) : width_(width), even_(axis.even) {
  const Index room = axis.points.size() - width;
  const Index steps = (room + stride - 1) / stride;
  for (Index step = 0; step <= steps; ++step) {
    const Index start = room * step / std::max<Index>(steps, 1);
    const Vector x = axis.points.segment(start, width);
    if (!even_ && has_gap(x)) continue;
    starts_.push_back(start);
    if (!even_ || weights_.empty()) weights_.push_back(window_weights(x));
  }
}

}  // namespace ensift::discovery
