#pragma once

#include <ensift/kalman/learning.hpp>

#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

namespace ensift::tasks {

/// Samples in memory. Subsets share the values; so do a series' windows, which overlap.
struct Samples {
  /// Pixels stay bytes, at a quarter of the memory.
  using Values = std::variant<std::vector<std::uint8_t>, std::vector<float>>;

  std::shared_ptr<const Values> values{};
  /// Sample i's inputs are (the `size` values from starts[i] on - mean) / scale.
  Index size = 0;
  Indices starts{};
  float mean = 0;
  float scale = 1;
  /// One column for each sample; no rows if the targets are not known.
  Matrix targets{};

  /// Samples of `size` values that lie one after another.
  static Samples consecutive(Values values, Index size, Index count);

  [[nodiscard]] Index count() const { return std::ssize(starts); }
  [[nodiscard]] kalman::Batch take(const Indices& chosen) const;
  [[nodiscard]] Samples subset(const Indices& chosen) const;
};

/// Goes through the samples again and again, each time in a new random order.
std::unique_ptr<kalman::SampleSource> shuffled_source(Samples samples, std::uint64_t seed);
/// Goes through the samples once, in their own order.
std::unique_ptr<kalman::SampleSource> single_pass_source(Samples samples);

}  // namespace ensift::tasks
