#pragma once

#include <ensift/core/dense.hpp>

#include <cmath>

namespace ensift::regression {

/// Takes column `gone` out of the upper triangular `r`. Its leading block, one smaller, is then the factor
/// of the other columns.
inline void remove_column(Eigen::Ref<Matrix> r, Index gone) {
  const Index size = r.cols() - 1;
  Vector cosines(size);
  Vector sines(size);
  // Column by column, so that each is read once and in order.
  for (Index j = gone; j < size; ++j) {
    auto column = r.col(j);
    column.head(j + 2) = r.col(j + 1).head(j + 2);
    for (Index i = gone; i < j; ++i) {
      const double upper = column(i);
      column(i) = cosines(i) * upper + sines(i) * column(i + 1);
      column(i + 1) = cosines(i) * column(i + 1) - sines(i) * upper;
    }
    const double length = std::sqrt(column(j) * column(j) + column(j + 1) * column(j + 1));
    cosines(j) = length > 0 ? column(j) / length : 1;
    sines(j) = length > 0 ? column(j + 1) / length : 0;
    column(j) = length;
    column(j + 1) = 0;
  }
}

}  // namespace ensift::regression
