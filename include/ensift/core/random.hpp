#pragma once

#include <ensift/core/index.hpp>

#include <array>
#include <cstdint>

namespace ensift {

/// Counter-based random numbers (Philox 4x32-10): a draw is a function of (seed, purpose, step, member,
/// index) alone, so it is the same on whichever rank asks, and needs no state in a checkpoint.
struct RandomStream {
  std::uint64_t seed = 0;
  /// Keeps apart the draws that one step makes for different ends.
  std::uint32_t purpose = 0;
  std::uint32_t step = 0;
  std::uint32_t member = 0;

  /// Philox with the key `seed` on the counter (index, member, step, purpose).
  [[nodiscard]] std::array<std::uint32_t, 4> bits(std::uint32_t index) const;
  /// Uniform on (0, 1).
  [[nodiscard]] double uniform(Index index) const;
  [[nodiscard]] double normal(Index index) const;
  /// Uniform on 0 .. count - 1.
  [[nodiscard]] Index below(Index count, Index index) const;
  /// 0 .. count - 1 in random order.
  [[nodiscard]] Indices permutation(Index count) const;
};

}  // namespace ensift
