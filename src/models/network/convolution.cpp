#include "convolution.hpp"

#include <algorithm>
#include <numeric>

namespace ensift::models {
namespace {

/// With few channels, Winograd's transforms cost more than they save.
bool suits_winograd(const StagePlan& plan) {
  return plan.operation == Operation::conv && plan.kernel == 3 && plan.pool <= 2 &&
         std::min(plan.input.channels, plan.unpooled.channels) >= 6 &&
         (plan.unpooled.height / 2) * (plan.unpooled.width / 2) * 4 >= winograd_run;
}

/// The pixels of whole squares of the given side, square by square, and then the rest if they are wanted.
std::vector<int> places_by_square(Shape image, int side, bool with_rest) {
  const int down = image.height / side;
  const int across = image.width / side;
  std::vector<int> places;
  for (int square = 0; square < down * across; ++square) {
    for (int pixel = 0; pixel < side * side; ++pixel) {
      places.push_back((square / across * side + pixel / side) * image.width + square % across * side +
                       pixel % side);
    }
  }
  for (int y = 0; with_rest && y < image.height; ++y) {
    for (int x = y < down * side ? across * side : 0; x < image.width; ++x)
      places.push_back(y * image.width + x);
  }
  return places;
}

}  // namespace

Convolution::Convolution(const Kernels& kernels, const StagePlan& plan) : kernels_(kernels), plan_(plan) {
  const int channels = plan.input.channels;
  const int row_stride = (plan.input.width + 2 * plan.pad) * channels;
  patch_ = plan.operation == Operation::dense
               ? Patch{.run = plan.input.size()}
               : Patch{.rows = plan.kernel, .run = plan.kernel * channels, .row_stride = row_stride};
  if (plan.pad > 0) padded_ = Values(Index{plan.input.height + 2 * plan.pad} * row_stride, kernels.lanes);

  places_ =
      places_by_square(plan.unpooled, suits_winograd(plan) ? 2 : plan.pool, plan.normalise || plan.pool == 1);
  for (const int place : places_) {
    origins_.push_back(place / plan.unpooled.width * row_stride + place % plan.unpooled.width * channels);
  }
  if (suits_winograd(plan)) {
    winograd_pixels_ =
        (plan.unpooled.height / 2) * (plan.unpooled.width / 2) * 4 / winograd_run * winograd_run;
    winograd_weights_.resize((16UL * channels + 1) * plan.unpooled.channels);
    winograd_scratch_ = Values(16 * winograd_plane(channels), kernels.lanes);
  }
}

int Convolution::pixels_at_once() const {
  return winograd_pixels_ > 0 ? winograd_run : std::lcm(4, plan_.pool * plan_.pool);
}

void Convolution::set_weights(const float* weights) {
  weights_ = weights;
  if (winograd_pixels_ > 0) {
    kernels_.winograd_weights(weights, plan_.input.channels, plan_.unpooled.channels,
                              winograd_weights_.data());
  }
}

const float* Convolution::pad(const float* image) {
  if (plan_.pad == 0) return image;
  const Index row_floats = Index{plan_.input.width} * plan_.input.channels * kernels_.lanes;
  for (Index y = 0; y < plan_.input.height; ++y) {
    std::copy_n(image + y * row_floats, row_floats,
                padded_.at((y + plan_.pad) * patch_.row_stride + Index{plan_.pad} * plan_.input.channels));
  }
  return padded_.at(0);
}

void Convolution::make_pixels(const float* padded_image, int first, int count, float* pixels) {
  const int units = plan_.unpooled.channels;
  const Index pixel_floats = Index{units} * kernels_.lanes;
  const int end = first + count;
  for (; first < std::min(end, winograd_pixels_);
       first += winograd_run, pixels += winograd_run * pixel_floats) {
    kernels_.winograd(padded_image, &origins_[first], patch_, winograd_weights_.data(), units,
                      winograd_scratch_.at(0), pixels);
  }
  const auto rest = origins().subspan(first, end - first);
  if (plan_.operation != Operation::identity)
    return kernels_.affine(padded_image, rest, patch_, weights_, units, pixels);
  for (const Index origin : rest)
    pixels = std::copy_n(padded_image + origin * kernels_.lanes, pixel_floats, pixels);
}

}  // namespace ensift::models
