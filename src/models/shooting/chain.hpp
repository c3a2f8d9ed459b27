#pragma once

#include <ensift/parallel/row_reducer.hpp>

namespace ensift::models {

/// Least squares in the starts s_k of a chain of pieces and in shared coefficients c, as a square-root
/// information smoother (Bierman, 1977): the starts are eliminated one after another. Not collective.
class Chain {
 public:
  Chain(Index states, Index coefficients);

  /// The next piece's rows [s_k, c, residual] from its samples, and from the gap to the next piece, whose
  /// start enters that gap times `-weights`. With no weights, no piece follows on from this one.
  void add(const MatrixView& samples, const MatrixView& gap, const VectorView& weights);
  /// Rows [c, residual].
  void add(const MatrixView& rows) { shared_.add(rows); }

  struct Solution {
    /// A column for each piece.
    Matrix starts;
    Vector coefficients;
    /// What the solution takes off the sum of squares.
    double gain = 0;
    /// Of the starts' information matrix.
    double log_determinant = 0;
    /// A square root of the covariance of the last start and the coefficients.
    Matrix root{};
  };
  Solution solve();

 private:
  Index n_;
  Index d_;
  /// What earlier pieces say of the next start.
  Matrix carried_;
  /// For each piece, the rows [s_k, s_k+1, c, residual] that give its start.
  std::vector<Matrix> eliminated_;
  parallel::RowReducer shared_;
};

}  // namespace ensift::models
