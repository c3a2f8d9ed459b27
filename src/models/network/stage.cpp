#include "stage.hpp"

namespace ensift::models {

std::vector<int> multiples(int count, int stride) {
  std::vector<int> values(count);
  for (int i = 0; i < count; ++i) values[i] = i * stride;
  return values;
}

Matrix sample_patches(const float* in, std::span<const int> origins, Patch patch, int lanes, int samples) {
  constexpr Index most_per_sample = 24;
  const Index per_sample = std::min(most_per_sample, std::ssize(origins));
  Matrix rows = Matrix::Ones(per_sample * samples, patch.rows * patch.run + 1);
  for (Index example = 0; example < rows.rows(); ++example) {
    const float* lane = in + example % samples;
    const Index origin = origins[example / samples * std::ssize(origins) / per_sample];
    for (Index row = 0; row < patch.rows; ++row) {
      for (Index k = 0; k < patch.run; ++k) {
        rows(example, row * patch.run + k) = lane[(origin + row * patch.row_stride + k) * lanes];
      }
    }
  }
  return rows;
}

}  // namespace ensift::models
