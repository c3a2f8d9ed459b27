#pragma once

#include <ensift/core/dense.hpp>

namespace ensift::regression {

/// Least squares on a few columns, and what adding, dropping or swapping one would leave of the residual.
/// Not collective: it is meant for a small triangular factor that every rank holds.
class SubsetFit {
 public:
  SubsetFit(Matrix columns, const VectorView& target);

  /// False if a column is a combination of the others, or is not finite. Nothing else may then be asked.
  [[nodiscard]] bool independent() const { return independent_; }
  [[nodiscard]] const Vector& weights() const { return weights_; }
  [[nodiscard]] double rss() const { return rss_; }
  /// (X'X)^-1
  [[nodiscard]] Matrix unscaled_covariance() const { return gram(inverse_.transpose()); }

  /// The RSS without column i.
  [[nodiscard]] double rss_dropping(Index i) const;
  /// Entry (i, j) is the RSS with candidate j in place of column i; in the last row, with j added.
  /// The candidates have unit length.
  [[nodiscard]] Matrix rss_replacing(const MatrixView& candidates) const;

 private:
  /// [Q, residual], where X = QT.
  Matrix basis_;
  /// T^-1
  Matrix inverse_;
  Vector weights_;
  double rss_ = 0;
  bool independent_ = true;
};

}  // namespace ensift::regression
