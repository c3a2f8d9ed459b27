#pragma once

#include <ensift/models/network/architecture.hpp>

#include <span>

namespace ensift::models {

/// The inputs that one output pixel reads: `rows` runs of `run` values, `row_stride` values apart.
struct Patch {
  int rows = 1;
  int run = 0;
  int row_stride = 0;
};

/// The vector loops of the forward pass. Each lane holds another sample, so a "value" is `lanes` floats, and
/// counts and offsets are in values. Weights are single floats, broadcast to all lanes.
struct Kernels {
  int lanes;

  /// out[p][u] = weights[inputs][u] + sum over k of weights[k][u] * (value k of the patch at origins[p]).
  void (*affine)(const float* in, std::span<const int> origins, Patch patch, const float* weights, int units,
                 float* out);

  /// out[p][u] = in[p][u] + per_unit[u] * per_pixel[p * stride].
  void (*add_outer)(const float* in, const float* per_pixel, int stride, const float* per_unit, int pixels,
                    int units, float* out);

  /// Adds the sum of `count` values to moments[0], and the sum of their squares to moments[1].
  void (*add_moments)(const float* in, int count, float* moments);

  /// out[w][u] = max over p of in[w][p][u].
  void (*pool)(const float* in, int windows, int window_pixels, int units, float* out);

  /// Standardises by the moments of `population` values (none if 0), then applies the activation, in place.
  void (*activate)(float* values, int count, const float* moments, int population, Activation activation);

  /// The next state, from the affine maps of the input and of the state. A GRU's are [reset, update, new].
  void (*elman_cell)(const float* from_input, const float* from_state, int units, float* next);
  void (*gru_cell)(const float* from_input, const float* from_state, const float* state, int units,
                   float* next);
};

/// The kernels for the widest vectors that this processor has.
Kernels select_kernels();

}  // namespace ensift::models
