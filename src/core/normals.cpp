#include <ensift/core/normals.hpp>

#include <Random123/philox.h>

#include <algorithm>
#include <array>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "normals.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first: it compiles this file once for each instruction set.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ensift::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A tile of draws comes from a fixed number of counters, so that the vector width does not change them.
constexpr std::uint32_t tile_counters = 32;
constexpr std::size_t tile_pairs = 2UL * tile_counters;

HWY_INLINE void fill_tile(const RandomStream& stream, std::uint32_t first_counter, float* out) {
  HWY_ALIGN std::array<std::int32_t, tile_pairs> radii;
  HWY_ALIGN std::array<std::int32_t, tile_pairs> angles;
  const philox4x32_key_t key = {
      {static_cast<std::uint32_t>(stream.seed), static_cast<std::uint32_t>(stream.seed >> 32U)}};
  for (std::uint32_t i = 0; i < tile_counters; ++i) {  // the compiler vectorises this loop
    const philox4x32_ctr_t counter = {{first_counter + i, stream.member, stream.step, stream.purpose}};
    const auto words = philox4x32(counter, key);
    radii[i] = static_cast<std::int32_t>(words.v[0] >> 1U | 1U);
    radii[tile_counters + i] = static_cast<std::int32_t>(words.v[1] >> 1U | 1U);
    angles[i] = static_cast<std::int32_t>(words.v[2]);
    angles[tile_counters + i] = static_cast<std::int32_t>(words.v[3]);
  }

  // Box and Muller
  const hn::ScalableTag<float> real;
  const hn::ScalableTag<std::int32_t> whole;
  for (std::size_t i = 0; i < tile_pairs; i += hn::Lanes(real)) {
    const auto uniform = hn::Mul(hn::ConvertTo(real, hn::Load(whole, &radii[i])), hn::Set(real, 0x1p-31F));
    const auto radius = hn::Sqrt(hn::Mul(hn::Set(real, -2.0F), hn::Log(real, uniform)));
    const auto angle = hn::Mul(hn::ConvertTo(real, hn::Load(whole, &angles[i])),
                               hn::Set(real, std::numbers::pi_v<float> * 0x1p-31F));
    hn::StoreU(hn::Mul(radius, hn::Cos(real, angle)), real, out + i);
    hn::StoreU(hn::Mul(radius, hn::Sin(real, angle)), real, out + tile_pairs + i);
  }
}

void fill_tiles(const RandomStream& stream, std::span<float> values) {
  std::array<float, 2 * tile_pairs> tile;
  std::uint32_t counter = 0;
  for (std::size_t first = 0; first < values.size(); first += tile.size(), counter += tile_counters) {
    fill_tile(stream, counter, tile.data());
    std::copy_n(tile.begin(), std::min(tile.size(), values.size() - first), &values[first]);
  }
}

}  // namespace ensift::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ensift {

HWY_EXPORT(fill_tiles);

void fill_normal(const RandomStream& stream, std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(fill_tiles)(stream, values);
}

}  // namespace ensift
#endif
