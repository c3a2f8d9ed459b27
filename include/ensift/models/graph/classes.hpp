#pragma once

#include <ensift/core/dense.hpp>

namespace ensift::models {

/// Turns known classes into values for one field a class, and fitted fields back into probabilities.
class ClassCoding {
 public:
  /// `known` holds the class of each labelled row, from 0 to `classes` - 1.
  ClassCoding(const Indices& known, Index classes);

  /// A row for each of `known`: one for its class, less each class's share.
  [[nodiscard]] Matrix targets(const Indices& known) const;

  /// A row of probabilities for each row of `fields`. They are as sharp as suits `held_out`: the fields at
  /// some labelled rows, each fitted without its own label, which is in `held_out_classes`.
  [[nodiscard]] Matrix probabilities(const Matrix& fields, const Matrix& held_out,
                                     const Indices& held_out_classes) const;

 private:
  Vector counts_;
  Eigen::RowVectorXd shares_;
};

}  // namespace ensift::models
