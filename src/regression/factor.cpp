#include <ensift/regression/factor.hpp>

namespace ensift::regression {

std::optional<Matrix> factor_of_gram(Matrix products, Index responses) {
  // The least distance of a unit column from the span of those before it.
  constexpr double least_pivot = 1e-3;
  const Index terms = products.cols() - responses;
  if (!products.diagonal().allFinite()) return std::nullopt;
  const std::optional<Matrix> leading = cholesky(products.topLeftCorner(terms, terms));
  if (!leading ||
      (leading->diagonal().array() < least_pivot * products.diagonal().head(terms).array().sqrt()).any()) {
    return std::nullopt;
  }
  // R12 = R11^-T X'Y, and R22'R22 = Y'Y - R12'R12, which an exact fit leaves singular or worse.
  const Matrix beside = solve_upper_transposed(*leading, products.topRightCorner(terms, responses));
  const Vector sizes = products.diagonal().tail(responses).cwiseSqrt();
  const Vector scales = (sizes.array() > 0).select(sizes.cwiseInverse(), 0);
  const SymmetricEigen rest = symmetric_eigen(
      scales.asDiagonal() * (products.bottomRightCorner(responses, responses) - gram(beside)) *
      scales.asDiagonal());
  products.topLeftCorner(terms, terms) = *leading;
  products.topRightCorner(terms, responses) = beside;
  products.bottomLeftCorner(responses, terms).setZero();
  products.bottomRightCorner(responses, responses) = triangular_factor(
      rest.values.cwiseMax(0).cwiseSqrt().asDiagonal() * rest.vectors.transpose() * sizes.asDiagonal());
  return products;
}

}  // namespace ensift::regression
