#pragma once

#include <ensift/discovery/records.hpp>

#include <span>

#include "samples/noise.hpp"

namespace ensift::discovery {

/// A weighted sum of consecutive samples.
struct Window {
  Index first = 0;
  Vector weights;

  [[nodiscard]] Index end() const { return first + weights.size(); }
};
using Windows = std::vector<Window>;

/// A row for each window: its sum over `values`, whose first row is sample `origin`.
void integrate(std::span<const Window> windows, const MatrixView& values, Index origin,
               Eigen::Ref<Matrix> sums);
Matrix integrate(std::span<const Window> windows, const MatrixView& values);

/// The weak form of x' = f: for a smooth bump phi,
///   sum_k phi_k (x_{k+1} - x_k) = sum_k phi_k (the integral of f over step k),
/// so no noisy sample is differentiated. It holds for any steps, and for bumps cut off by a record's end.
struct WeakRows {
  /// The weights of f.
  Windows windows;
  /// The left side, the variance of its noise, and the square of the error that is not random: a row for each
  /// window and a column for each state. Each row is scaled so that all have about the same error.
  Matrix targets;
  Matrix noise;
  Matrix bias;
};

/// The widest bumps that still follow the fastest state, in samples to either side.
Index choose_half_width(const Records& records, const std::vector<Noise>& noise);

WeakRows weak_rows(const Records& records, const std::vector<Noise>& noise, Index half_width);

}  // namespace ensift::discovery
