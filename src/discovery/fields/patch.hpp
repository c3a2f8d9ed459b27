#pragma once

#include <ensift/discovery/field_file.hpp>

#include "axis_weights.hpp"

#include <string>
#include <vector>

namespace ensift::discovery {

/// A block of neighbouring windows, and the box of the grid under them. Arrays over it are row-major.
class Patch {
 public:
  /// Points that a patch reads beyond its windows, for differences and to fill holes.
  static constexpr Index margin = 4;

  /// `chosen` is a range of windows along each axis. The file and the windows must outlive the patch.
  Patch(const FieldFile& file, const std::vector<AxisWindows>& windows, Box chosen);

  /// A column for each name: a field, a derivative of one in space, or a coordinate. Cells that are missing
  /// for a moment are interpolated in time; those that stay masked are NaN.
  [[nodiscard]] Matrix values(const std::vector<std::string>& names) const;
  /// The windows that stay clear of the cells that are NaN in any column of `values`.
  [[nodiscard]] Indices clear_windows(const MatrixView& values) const;
  /// The point in the middle of a window.
  [[nodiscard]] Index centre(Index window) const;
  /// For each window, a row with the weak derivatives of `values` along each string of axis letters.
  [[nodiscard]] Matrix integrals(const VectorView& values, const std::vector<std::string>& derivatives) const;

 private:
  [[nodiscard]] Index stride(std::size_t axis) const;
  [[nodiscard]] auto coordinates(std::size_t axis) const {
    return file_.axes()[axis].points.segment(box_[axis].begin, box_[axis].size());
  }
  [[nodiscard]] std::size_t axis_named(char letter) const;
  [[nodiscard]] Vector field(Index number) const;
  [[nodiscard]] Vector differentiated(const Vector& values, std::size_t axis, int order) const;

  const FieldFile& file_;
  const std::vector<AxisWindows>& windows_;
  Box chosen_;
  Box box_;
  /// For each axis and order of derivative: the weights of the box's points, a row for each window.
  std::vector<std::vector<Matrix>> weights_;
};

}  // namespace ensift::discovery
