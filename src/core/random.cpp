#include <ensift/core/random.hpp>

#include <Random123/philox.h>

#include <cmath>
#include <numbers>
#include <numeric>

namespace ensift {
namespace {

/// 52 random bits, centred in their interval so that neither 0 nor 1 comes out.
double unit_interval(std::uint32_t high, std::uint32_t low) {
  const std::uint64_t whole = (std::uint64_t{high} << 32U | low) >> 12U;
  return (static_cast<double>(whole) + 0.5) * 0x1p-52;
}

}  // namespace

std::array<std::uint32_t, 4> RandomStream::bits(std::uint32_t index) const {
  const r123::Philox4x32::key_type key = {
      {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U)}};
  const auto words = r123::Philox4x32()({{index, member, step, purpose}}, key);
  return {words[0], words[1], words[2], words[3]};
}

double RandomStream::uniform(Index index) const {
  const auto words = bits(static_cast<std::uint32_t>(index));
  return unit_interval(words[0], words[1]);
}

double RandomStream::normal(Index index) const {
  // Box and Muller
  const auto words = bits(static_cast<std::uint32_t>(index));
  return std::sqrt(-2 * std::log(unit_interval(words[0], words[1]))) *
         std::cos(2 * std::numbers::pi * unit_interval(words[2], words[3]));
}

Index RandomStream::below(Index count, Index index) const {
  return static_cast<Index>(uniform(index) * static_cast<double>(count));
}

Indices RandomStream::permutation(Index count) const {
  Indices order(count);
  std::iota(order.begin(), order.end(), 0);
  // Fisher and Yates, because std::shuffle differs between standard libraries.
  for (Index last = count - 1; last > 0; --last) std::swap(order[last], order[below(last + 1, last)]);
  return order;
}

}  // namespace ensift
