#include <ensift/regression/factor.hpp>

#include <algorithm>

namespace ensift::regression {

// Each reduction goes over the factor again, which four times as many new rows make a small cost.
RowReducer::RowReducer(Index columns) : stack_(columns + std::max<Index>(4 * columns, 512), columns) {}

void RowReducer::add(const MatrixView& rows) {
  for (Index first = 0; first < rows.rows();) {
    if (filled_ == stack_.rows()) reduce();
    const Index count = std::min(rows.rows() - first, stack_.rows() - filled_);
    stack_.middleRows(filled_, count) = rows.middleRows(first, count);
    filled_ += count;
    first += count;
  }
}

void RowReducer::reduce() {
  stack_.topRows(stack_.cols()) = triangular_factor(stack_.topRows(filled_));
  filled_ = stack_.cols();
}

Matrix RowReducer::finish(const parallel::Communicator& comm) {
  Matrix r = triangular_factor(stack_.topRows(filled_));
  // Up a binary tree: R = qr([R; the partner's R]).
  for (int step = 1; step < comm.size(); step *= 2) {
    if (comm.rank() % (2 * step) != 0) {
      comm.send(r, comm.rank() - step);
      break;
    }
    if (comm.rank() + step >= comm.size()) continue;
    Matrix other(r.rows(), r.cols());
    comm.receive(other, comm.rank() + step);
    r = triangular_factor((Matrix(2 * r.rows(), r.cols()) << r, other).finished());
  }
  comm.broadcast(r);
  const Vector signs = r.diagonal().unaryExpr([](double entry) { return entry < 0 ? -1.0 : 1.0; });
  return signs.asDiagonal() * r;
}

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
