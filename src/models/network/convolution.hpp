#pragma once

#include "stage.hpp"

namespace ensift::models {

/// A stage's pixels before pooling: a convolution, a dense layer (one pixel) or the identity. They are
/// numbered pooling window by pooling window, and then come those that pooling drops, which count for the
/// layer norm.
class Convolution {
 public:
  Convolution(const Kernels& kernels, const StagePlan& plan);

  [[nodiscard]] Patch patch() const { return patch_; }
  /// Where each pixel's patch starts in the padded image.
  [[nodiscard]] std::span<const int> origins() const { return origins_; }
  /// Each pixel's place in the unpooled image, row by row.
  [[nodiscard]] std::span<const int> places() const { return places_; }
  /// Runs of pixels must start at a multiple of this.
  [[nodiscard]] int pixels_at_once() const;

  /// The layer's own weights, which must last.
  void set_weights(const float* weights);
  /// One group's image with its border of zeros; valid until the next call.
  const float* pad(const float* image);
  void make_pixels(const float* padded_image, int first, int count, float* pixels);

 private:
  Kernels kernels_;
  StagePlan plan_;
  Patch patch_;
  std::vector<int> places_;
  std::vector<int> origins_;
  Values padded_;
  const float* weights_ = nullptr;

  /// The first pixels, which are made by Winograd's minimal filtering; often none.
  int winograd_pixels_ = 0;
  std::vector<float> winograd_weights_;
  Values winograd_scratch_;
};

}  // namespace ensift::models
