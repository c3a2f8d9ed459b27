#include "trajectory/smoother.hpp"

#include <cmath>

namespace ensift::discovery {
namespace {

/// Calls `body` with the number of states as a compile-time constant where that is small: the recursions are
/// sequences of tiny matrix products, which are several times as fast unrolled.
template <class Body>
void with_size(Index n, const Body& body) {
  switch (n) {
    case 2:
      return body(std::integral_constant<Index, 2>());
    case 3:
      return body(std::integral_constant<Index, 3>());
    case 4:
      return body(std::integral_constant<Index, 4>());
    default:
      return body(n);
  }
}

/// A vector of n entries, and an n x n matrix, row-major.
using Line = std::array<double, most_smoothed_states>;
using Square = std::array<double, most_smoothed_states * most_smoothed_states>;

/// out_ij = sum_l entry(i, j, l)
template <class Size, class Entry>
void contract(Size n, double* out, const Entry& entry) {
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      double total = 0;
      for (Index l = 0; l < n; ++l) total += entry(i, j, l);
      out[i * n + j] = total;
    }
  }
}

/// W = D^-1, where D D' = F and D is lower triangular. Returns det F's logarithm. Overwrites F.
template <class Size>
double inverse_cholesky(Size n, double* f, double* w) {
  double log_determinant = 0;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) {
      for (Index l = 0; l < j; ++l) f[i * n + j] -= f[i * n + l] * f[j * n + l];
      if (j < i) f[i * n + j] *= w[j * n + j];
    }
    log_determinant += std::log(f[i * n + i]);
    w[i * n + i] = 1 / std::sqrt(f[i * n + i]);
    for (Index j = 0; j < i; ++j) {
      double total = 0;
      for (Index l = j; l < i; ++l) total += f[i * n + l] * w[l * n + j];
      w[i * n + j] = -total * w[i * n + i];
    }
  }
  return log_determinant;
}

}  // namespace

Smoother::Smoother(const MatrixStack& transition, Matrix measurement, const Matrix& process)
    : n_(measurement.cols()),
      measurement_(std::move(measurement)),
      transitions_(transition.transpose()),
      whiteners_(Matrix::Zero(n_ * n_, transition.rows())),
      carriers_(n_ * n_, transition.rows()) {
  with_size(n_, [&](auto n) {
    Square b{};
    Square f{};
    for (Index k = 0; k < transitions_.cols(); ++k) {
      const double* m = &transitions_(0, k);
      double* w = &whiteners_(0, k);
      const auto r = measurement_.row(k);
      // B = M_k R_k W_{k-1}'
      if (k > 0)
        contract(n, b.data(),
                 [&](Index i, Index j, Index l) { return m[i * n + l] * r(l) * (w - n * n)[j * n + l]; });
      // F = S_kk - B B'. The first part is a little too large, so that rounding leaves F positive.
      contract(n, f.data(), [&](Index i, Index j, Index l) {
        return (1 + 1e-12) * m[i * n + l] * r(l) * m[j * n + l] - b[i * n + l] * b[j * n + l];
      });
      for (Index i = 0; i < n; ++i) f[i * n + i] += measurement_(k + 1, i) + process(k, i);
      log_determinant_ += inverse_cholesky(n, f.data(), w);
      // C = W B
      contract(n, &carriers_(0, k), [&](Index i, Index j, Index l) { return w[i * n + l] * b[l * n + j]; });
    }
  });
}

void Smoother::carry_forward(Index first, Eigen::Ref<Matrix> rows, Matrix& last) const {
  with_size(n_, [&](auto n) {
    const Index steps = rows.rows() / n;
    for (Index column = 0; column < rows.cols(); ++column) {
      double* values = &rows(0, column);
      Line e{};
      Line next{};
      for (Index i = 0; i < n; ++i) e[i] = last(i, column);
      for (Index k = 0; k < steps; ++k) {
        const double* c = &carriers_(0, first + k);
        for (Index i = 0; i < n; ++i) {
          next[i] = values[i * steps + k];
          for (Index l = 0; l < n; ++l) next[i] += c[i * n + l] * e[l];
        }
        for (Index i = 0; i < n; ++i) values[i * steps + k] = e[i] = next[i];
      }
      for (Index i = 0; i < n; ++i) last(i, column) = e[i];
    }
  });
}

Smoother::Smoothed Smoother::smooth(const Matrix& residuals) const {
  const Index steps = residuals.rows();
  const Scores zero{Matrix::Zero(steps + 1, n_), Matrix::Zero(steps + 1, n_)};
  Smoothed smoothed{zero, {zero.values.topRows(steps), zero.variances.topRows(steps)}};
  with_size(n_, [&](auto n) {
    // a_k = e_k + C_{k+1}' a_{k+1} has the covariance A_k = I + C_{k+1}' A_{k+1} C_{k+1}.
    Line a{};
    Square covariance{};
    Square t{};
    Square product{};
    // Adds X' a and the diagonal of X' A X to a row of scores.
    const auto add = [&](const double* x, Scores& scores, Index row) {
      contract(n, product.data(),
               [&](Index i, Index j, Index l) { return covariance[i * n + l] * x[l * n + j]; });
      for (Index j = 0; j < n; ++j) {
        for (Index l = 0; l < n; ++l) {
          scores.values(row, j) += x[l * n + j] * a[l];
          scores.variances(row, j) += x[l * n + j] * product[l * n + j];
        }
      }
    };
    for (Index k = steps - 1; k >= 0; --k) {
      const double* m = &transitions_(0, k);
      const double* w = &whiteners_(0, k);
      const double* c = &carriers_(0, k);
      const double* earlier_w = k > 0 ? w - n * n : w;  // C_0 is zero
      for (Index i = 0; i < n; ++i) {
        a[i] += residuals(k, i);
        covariance[i * n + i] += 1;
      }
      // The model error's score is lambda_k = W_k' a_k.
      add(w, smoothed.process, k);
      // The measurement's is lambda_{k-1} - M_k' lambda_k = W_{k-1}' e_{k-1} + (C_k W_{k-1} - W_k M_k)' a_k.
      contract(n, t.data(), [&](Index i, Index j, Index l) {
        return c[i * n + l] * earlier_w[l * n + j] - w[i * n + l] * m[l * n + j];
      });
      add(t.data(), smoothed.measurement, k);
      Line carried{};
      for (Index j = 0; j < n; ++j) {
        for (Index l = 0; l < n; ++l) {
          smoothed.measurement.values(k + 1, j) += w[l * n + j] * residuals(k, l);
          smoothed.measurement.variances(k + 1, j) += w[l * n + j] * w[l * n + j];
          carried[j] += c[l * n + j] * a[l];
        }
      }
      a = carried;
      contract(n, product.data(),
               [&](Index i, Index j, Index l) { return covariance[i * n + l] * c[l * n + j]; });
      contract(n, covariance.data(),
               [&](Index i, Index j, Index l) { return c[l * n + i] * product[l * n + j]; });
    }
  });
  return smoothed;
}

}  // namespace ensift::discovery
