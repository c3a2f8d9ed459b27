#include "chain.hpp"

namespace ensift::models {

Chain::Chain(Index states, Index coefficients)
    : n_(states), d_(coefficients), carried_(Matrix::Zero(n_, n_ + d_ + 1)), shared_(d_ + 1) {}

void Chain::add(const MatrixView& samples, const MatrixView& gap, const VectorView& weights) {
  // The heaviest rows go first, which keeps Householder's method accurate.
  Matrix rows = Matrix::Zero(3 * n_, 2 * n_ + d_ + 1);
  const auto place = [&](Index first, const MatrixView& block) {
    rows.block(first, 0, n_, n_) = block.leftCols(n_);
    rows.block(first, 2 * n_, n_, d_ + 1) = block.rightCols(d_ + 1);
  };
  const bool joined = weights.size() > 0;
  if (joined) place(0, gap);
  rows.block(0, n_, n_, n_).diagonal() = joined ? Vector(-weights) : Vector::Ones(n_);
  place(n_, carried_);
  place(2 * n_, samples);
  const Matrix r = triangular_factor(std::move(rows));
  eliminated_.emplace_back(r.topRows(n_));
  carried_ = r.block(n_, n_, n_, n_ + d_ + 1);
  if (!joined) carried_.setZero();
  shared_.add(r.block(2 * n_, 2 * n_, std::min(n_, d_ + 1), d_ + 1));
}

Chain::Solution Chain::solve() {
  const Matrix r = shared_.finish(parallel::Communicator::self());
  const Index count = std::ssize(eliminated_);
  Solution solution{Matrix::Zero(n_, count + 1), -solve_upper(r.topLeftCorner(d_, d_), r.col(d_).head(d_)),
                    r.col(d_).head(d_).squaredNorm()};
  for (Index k = count - 1; k >= 0; --k) {
    const Matrix& rows = eliminated_[k];
    const auto residual = rows.col(2 * n_ + d_);
    solution.starts.col(k) =
        -solve_upper(rows.leftCols(n_), residual + rows.middleCols(n_, n_) * solution.starts.col(k + 1) +
                                            rows.middleCols(2 * n_, d_) * solution.coefficients);
    solution.gain += residual.squaredNorm();
    solution.log_determinant += 2 * rows.diagonal().array().abs().log().sum();
  }
  Matrix last = Matrix::Zero(n_ + d_, n_ + d_);
  last.topRows(n_) << eliminated_.back().leftCols(n_), eliminated_.back().middleCols(2 * n_, d_);
  last.bottomRightCorner(d_, d_) = r.topLeftCorner(d_, d_);
  solution.root = solve_upper(last, Matrix::Identity(n_ + d_, n_ + d_));
  return solution;
}

}  // namespace ensift::models
