#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/parallel/communicator.hpp>

namespace ensift::regression {

/// Streaming TSQR (Demmel, Grigori, Hoemmen and Langou): reduces any number of rows, on any ranks, to the
/// R of their QR factorisation, holding only a few times R's size. With y among the columns, every least
/// squares problem on the rows has the same solution and residual norm on R.
class RowReducer {
 public:
  explicit RowReducer(Index columns);

  void add(const MatrixView& rows);
  /// Collective. The square upper triangular R of all ranks' rows, with no negative diagonal entry and the
  /// same bits on every rank. The rows may be rank-deficient, and a rank may have none.
  Matrix finish(const parallel::Communicator& comm);

 private:
  void reduce();

  /// The factor so far, and under it the rows that wait.
  Matrix stack_;
  Index filled_ = 0;
};

/// The same R from the Gram matrix of [X Y], of which the upper half is read and the last `responses` columns
/// are Y. That takes a fraction of the time but squares the condition number, so there is no result unless X
/// is well conditioned. Sums of squared residuals on it are good to `gram_rounding` of a response's own.
std::optional<Matrix> factor_of_gram(Matrix products, Index responses);
inline constexpr double gram_rounding = 1e-12;

}  // namespace ensift::regression
