#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/parallel/communicator.hpp>

namespace ensift::parallel {

/// Streaming TSQR (Demmel, Grigori, Hoemmen and Langou): reduces any number of rows, on any ranks, to the
/// R of their QR factorisation, holding only a few times R's size. With y among the columns, every least
/// squares problem on the rows has the same solution and residual norm on R.
class RowReducer {
 public:
  explicit RowReducer(Index columns);

  void add(const MatrixView& rows);
  /// Collective. The square upper triangular R of all ranks' rows, with no negative diagonal entry and the
  /// same bits on every rank. The rows may be rank-deficient, and a rank may have none.
  Matrix finish(const Communicator& comm);

 private:
  void reduce();

  /// The factor so far, and under it the rows that wait.
  Matrix stack_;
  Index filled_ = 0;
};

}  // namespace ensift::parallel
