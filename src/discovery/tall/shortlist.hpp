#pragma once

#include <ensift/core/dense.hpp>

namespace ensift::discovery {

/// Narrows a large library to a few columns for each equation, so that the search costs little.
class Shortlists {
 public:
  /// `factor`, which must outlive this, is that of `terms` columns and then the rates, over `rows` rows.
  Shortlists(const Matrix& factor, Index terms, Index rows);

  /// The columns, ascending, that the fit on all of them would miss most. Empty unless they fit as well as
  /// all do, but for chance and a sum of squares of `floor`.
  [[nodiscard]] Indices of(Index equation, double floor) const;

 private:
  const Matrix& factor_;
  Index rows_;
  /// For each term and equation, what dropping the term adds to the residual. Empty if it cannot be trusted.
  Matrix losses_;
};

}  // namespace ensift::discovery
