#include "kernels.hpp"

#include <cstddef>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "network/kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first: it compiles this file once for each instruction set.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ensift::models::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Value = hn::Vec<Tag>;
constexpr Tag tag;
constexpr std::ptrdiff_t lanes = hn::MaxLanes(tag);
constexpr float layer_norm_epsilon = 1e-5F;

// A tile's sums stay in registers: 24 of AVX-512's 32, and 12 of the others' 16.
constexpr int tile_pixels = 4;
constexpr int tile_units = lanes >= 16 ? 6 : 3;

HWY_INLINE Value load(const float* values, std::ptrdiff_t index) {
  return hn::Load(tag, values + index * lanes);
}

HWY_INLINE void store(Value value, float* values, std::ptrdiff_t index) {
  hn::Store(value, tag, values + index * lanes);
}

template <int Pixels, int Units>
HWY_INLINE void affine_tile(const float* in, const int* origins, Patch patch, const float* weights,
                            std::ptrdiff_t units, float* out) {
  Value sums[Pixels][Units];
  const float* bias = weights + units * patch.rows * patch.run;
#pragma GCC unroll 16
  for (int u = 0; u < Units; ++u) {
#pragma GCC unroll 4
    for (int p = 0; p < Pixels; ++p) sums[p][u] = hn::Set(tag, bias[u]);
  }
  for (std::ptrdiff_t row = 0; row < patch.rows; ++row) {
    const float* cursor = in + row * patch.row_stride * lanes;
    const float* const end = cursor + patch.run * lanes;
    do {
      Value weight[Units];
#pragma GCC unroll 16
      for (int u = 0; u < Units; ++u) weight[u] = hn::Set(tag, weights[u]);
#pragma GCC unroll 4
      for (int p = 0; p < Pixels; ++p) {
        const Value input = load(cursor, origins[p]);
#pragma GCC unroll 16
        for (int u = 0; u < Units; ++u) sums[p][u] = hn::MulAdd(weight[u], input, sums[p][u]);
      }
      weights += units;
      cursor += lanes;
    } while (cursor != end);
  }
#pragma GCC unroll 4
  for (int p = 0; p < Pixels; ++p) {
#pragma GCC unroll 16
    for (int u = 0; u < Units; ++u) store(sums[p][u], out, p * units + u);
  }
}

/// Covers the units from `first` on with the widest tiles that fit.
template <int Pixels, int Units>
HWY_INLINE void affine_units(const float* in, const int* origins, Patch patch, const float* weights,
                             int first, int units, float* out) {
  for (; first + Units <= units; first += Units) {
    affine_tile<Pixels, Units>(in, origins, patch, weights + first, units, out + first * lanes);
  }
  if constexpr (Units > 1) {
    affine_units<Pixels, Units * 2 / 3>(in, origins, patch, weights, first, units, out);
  }
}

void affine(const float* in, std::span<const int> origins, Patch patch, const float* weights, int units,
            float* out) {
  const auto pixels = std::ssize(origins);
  std::ptrdiff_t p = 0;
  for (; p + tile_pixels <= pixels; p += tile_pixels) {
    affine_units<tile_pixels, tile_units>(in, &origins[p], patch, weights, 0, units, out + p * units * lanes);
  }
  for (; p < pixels; ++p)
    affine_units<1, 12>(in, &origins[p], patch, weights, 0, units, out + p * units * lanes);
}

void add_outer(const float* in, const float* per_pixel, int stride, const float* per_unit, int pixels,
               int units, float* out) {
  for (std::ptrdiff_t p = 0; p < pixels; ++p) {
    const Value factor = load(per_pixel, p * stride);
#pragma GCC unroll 4
    for (int u = 0; u < units; ++u) {
      store(hn::MulAdd(hn::Set(tag, per_unit[u]), factor, load(in, p * units + u)), out, p * units + u);
    }
  }
}

void add_moments(const float* in, int count, float* moments) {
  constexpr int chains = 8;  // independent sums, to hide the adder's latency
  Value sums[chains];
  Value squares[chains];
#pragma GCC unroll 8
  for (int c = 0; c < chains; ++c) sums[c] = squares[c] = hn::Zero(tag);
  int index = 0;
  for (; index + chains <= count; index += chains) {
#pragma GCC unroll 8
    for (int c = 0; c < chains; ++c) {
      const Value value = load(in, index + c);
      sums[c] = hn::Add(sums[c], value);
      squares[c] = hn::MulAdd(value, value, squares[c]);
    }
  }
  Value sum = load(moments, 0);
  Value square = load(moments, 1);
  for (; index < count; ++index) {
    const Value value = load(in, index);
    sum = hn::Add(sum, value);
    square = hn::MulAdd(value, value, square);
  }
#pragma GCC unroll 8
  for (int c = 0; c < chains; ++c) {
    sum = hn::Add(sum, sums[c]);
    square = hn::Add(square, squares[c]);
  }
  store(sum, moments, 0);
  store(square, moments, 1);
}

HWY_INLINE void pool_windows(const float* in, int windows, int window_pixels, std::ptrdiff_t units,
                             float* out) {
  for (int w = 0; w < windows; ++w, in += window_pixels * units * lanes, out += units * lanes) {
    for (std::ptrdiff_t u = 0; u < units; ++u) {
      Value largest = load(in, u);
#pragma GCC unroll 3
      for (int p = 1; p < window_pixels; ++p) largest = hn::Max(largest, load(in, p * units + u));
      store(largest, out, u);
    }
  }
}

void pool(const float* in, int windows, int window_pixels, int units, float* out) {
  // The usual 2 x 2 window gets a copy with its inner loop unrolled.
  window_pixels == 4 ? pool_windows(in, windows, 4, units, out)
                     : pool_windows(in, windows, window_pixels, units, out);
}

HWY_INLINE Value sigmoid(Value x) {
  const Value one = hn::Set(tag, 1.0F);
  return hn::Div(one, hn::Add(one, hn::Exp(tag, hn::Min(hn::Neg(x), hn::Set(tag, 80.0F)))));
}

HWY_INLINE Value tanh(Value x) {
  return hn::MulSub(hn::Set(tag, 2.0F), sigmoid(hn::Add(x, x)), hn::Set(tag, 1.0F));
}

void activate(float* values, int count, const float* moments, int population, Activation activation) {
  Value scale = hn::Set(tag, 1.0F);
  Value shift = hn::Zero(tag);
  if (population > 0) {
    const Value share = hn::Set(tag, 1.0F / static_cast<float>(population));
    const Value mean = hn::Mul(load(moments, 0), share);
    const Value variance = hn::ZeroIfNegative(hn::NegMulAdd(mean, mean, hn::Mul(load(moments, 1), share)));
    scale = hn::Div(scale, hn::Sqrt(hn::Add(variance, hn::Set(tag, layer_norm_epsilon))));
    shift = hn::Neg(hn::Mul(mean, scale));
  }
  if (activation == Activation::tanh) {
    for (int i = 0; i < count; ++i) store(tanh(hn::MulAdd(load(values, i), scale, shift)), values, i);
    return;
  }
  const Value floor = activation == Activation::relu ? hn::Zero(tag) : hn::Neg(hn::Inf(tag));
#pragma GCC unroll 4
  for (int i = 0; i < count; ++i) store(hn::Max(floor, hn::MulAdd(load(values, i), scale, shift)), values, i);
}

void elman_cell(const float* from_input, const float* from_state, int units, float* next) {
  for (int u = 0; u < units; ++u) store(tanh(hn::Add(load(from_input, u), load(from_state, u))), next, u);
}

void gru_cell(const float* from_input, const float* from_state, const float* state, int units, float* next) {
  for (int u = 0; u < units; ++u) {
    const Value reset = sigmoid(hn::Add(load(from_input, u), load(from_state, u)));
    const Value update = sigmoid(hn::Add(load(from_input, units + u), load(from_state, units + u)));
    const Value fresh =
        tanh(hn::MulAdd(reset, load(from_state, 2 * units + u), load(from_input, 2 * units + u)));
    store(hn::MulAdd(update, hn::Sub(load(state, u), fresh), fresh), next, u);
  }
}

Kernels kernels() { return {lanes, affine, add_outer, add_moments, pool, activate, elman_cell, gru_cell}; }

}  // namespace ensift::models::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ensift::models {

HWY_EXPORT(kernels);

Kernels select_kernels() { return HWY_DYNAMIC_DISPATCH(kernels)(); }

}  // namespace ensift::models
#endif
