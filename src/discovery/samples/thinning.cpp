#include "samples/thinning.hpp"

#include <algorithm>

#include "samples/windows.hpp"

namespace ensift::discovery {
namespace {

/// What is left of a window's half-width still resolves the fastest state well.
constexpr Index least_half_width = 8;
constexpr Index shortest_segment = 12;
/// White noise is the same at every stride, to within this factor.
constexpr double same_level = 1.5;

Records every(Index stride, const Records& records) {
  Records fewer{records.states,           records.inputs, records.time, {}, records.rates, {},
                records.record_of_segment};
  Indices kept;
  for (const parallel::Range& segment : records.segments) {
    const Index begin = std::ssize(kept);
    const Index step = std::clamp<Index>(segment.size() / shortest_segment, 1, stride);
    for (Index k = segment.begin; k < segment.end; k += step) kept.push_back(k);
    fewer.segments.push_back({begin, std::ssize(kept)});
  }
  fewer.samples = records.samples(kept, Eigen::all);
  return fewer;
}

}  // namespace

std::optional<Records> thinned_to_white_noise(const Records& records) {
  if (std::ranges::any_of(records.rates, [](const Vector& rate) { return rate.size() > 0; }))
    return std::nullopt;
  std::vector<Noise> noise = noise_of_states(records);
  const Index longest = choose_half_width(records, noise) / least_half_width;
  if (longest < 2) return std::nullopt;
  const std::vector<Noise> apart = noise_of_states(every(longest, records));
  const auto is_white = [](const Noise& near, const Noise& far) {
    return far.level() <= same_level * near.level();
  };

  std::optional<Records> fewer;
  for (Index stride = 2; !std::ranges::equal(noise, apart, is_white); stride *= 2) {
    fewer = every(std::min(stride, longest), records);
    noise = noise_of_states(*fewer);
  }
  return fewer;
}

}  // namespace ensift::discovery
