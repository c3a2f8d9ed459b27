#include "convolution.hpp"

#include <algorithm>

namespace ensift::models {
namespace {

/// A convolution, a dense layer or the identity, with its layer norm, pooling and activation. Pixels are
/// made and pooled a few at a time, so the unpooled image never leaves the first-level cache.
class AffineStage : public Stage {
 public:
  AffineStage(const Kernels& kernels, const StagePlan& plan, int weight_offset)
      : kernels_(kernels),
        plan_(plan),
        weight_offset_(weight_offset),
        units_(plan.unpooled.channels),
        convolution_(kernels, plan),
        pixels_(static_cast<int>(convolution_.origins().size())),
        writes_in_place_(plan.pool == 1 && std::ranges::is_sorted(convolution_.places())),
        group_origins_(multiples(max_groups, plan.input.size())) {
    constexpr int cached_values = 192;
    run_pixels_ =
        convolution_.pixels_at_once() * std::max(1, cached_values / convolution_.pixels_at_once() / units_);
    run_ = Values(Index{run_pixels_} * units_, kernels.lanes);
  }

  void set_weights(const float* weights) override {
    weights_ = weights + weight_offset_;
    convolution_.set_weights(weights_);
  }

  void apply(const float* in, int groups, float* out) override {
    if (plan_.unpooled.pixels() == 1 && plan_.pad == 0 && plan_.operation != Operation::identity) {
      // With one pixel to a sample, groups take the place of pixels in the kernel's tiles.
      kernels_.affine(in, std::span(group_origins_).first(groups), convolution_.patch(), weights_, units_,
                      out);
      for (Index group = 0; group < groups; ++group)
        finish(out + floats(group * units_), [](int, int, float*) {});
      return;
    }
    for (Index group = 0; group < groups; ++group) {
      const float* image = convolution_.pad(in + floats(group * plan_.input.size()));
      finish(out + floats(group * plan_.output.size()), [&](int first, int count, float* pixels) {
        convolution_.make_pixels(image, first, count, pixels);
      });
    }
  }

  void hold(const float* in, float* out) override {
    if (held_image_ == nullptr) {
      held_ = Values(Index{pixels_} * units_, kernels_.lanes);
      projections_ = Values(Index{pixels_} * max_groups, kernels_.lanes);
    }
    held_image_ = convolution_.pad(in);
    convolution_.make_pixels(held_image_, 0, pixels_, held_.at(0));
    finish(out, [&](Index first, Index count, float* pixels) {
      std::copy_n(held_.at(first * units_), floats(count * units_), pixels);
    });
  }

  // (W + a b') x = W x + a (b . x), where W x is held and b . x is one channel of a convolution.
  void apply_varied(const VariationChunk& chunk, int first_member, int members, float* out) override {
    const auto channels = static_cast<int>(chunk.b.rows());
    if (first_member == 0) {
      kernels_.affine(held_image_, convolution_.origins(), convolution_.patch(), chunk.b.data(), channels,
                      projections_.at(0));
    }
    for (int member = first_member; member < first_member + members; ++member) {
      finish(out, [&](Index first, int count, float* pixels) {
        kernels_.add_outer(held_.at(first * units_), projections_.at(first * channels + member), channels,
                           chunk.a.col(member).data(), count, units_, pixels);
      });
      out += floats(plan_.output.size());
    }
  }

  Matrix block_inputs(int /*block*/, int samples) override {
    return sample_patches(held_image_, convolution_.origins(), convolution_.patch(), kernels_.lanes, samples);
  }

 private:
  [[nodiscard]] Index floats(Index values) const { return values * kernels_.lanes; }

  /// Pools, normalises and activates one group, whose pixels `make(first, count, pixels)` writes.
  template <class Make>
  void finish(float* out, const Make& make) {
    alignas(64) std::array<float, 32> moments{};
    for (int first = 0; first < pixels_; first += run_pixels_) {
      const int count = std::min(run_pixels_, pixels_ - first);
      float* pixels = writes_in_place_ ? out + floats(Index{first} * units_) : run_.at(0);
      make(first, count, pixels);
      if (plan_.normalise) kernels_.add_moments(pixels, count * units_, moments.data());
      if (!writes_in_place_) deliver(first, count, out);
    }
    if (plan_.normalise || plan_.activation != Activation::none) {
      kernels_.activate(out, plan_.output.size(), moments.data(), plan_.normalise ? plan_.unpooled.size() : 0,
                        plan_.activation);
    }
  }

  /// Takes the run of pixels to their places in the output.
  void deliver(int first, int count, float* out) {
    const int window = plan_.pool * plan_.pool;
    if (window == 1) {
      for (Index pixel = 0; pixel < count; ++pixel) {
        kernels_.pool(run_.at(pixel * units_), 1, 1, units_,
                      out + floats(Index{convolution_.places()[first + pixel]} * units_));
      }
    } else if (const int left = plan_.output.pixels() - first / window; left > 0) {
      kernels_.pool(run_.at(0), std::min(count / window, left), window, units_,
                    out + floats(Index{first / window} * units_));
    }
  }

  Kernels kernels_;
  StagePlan plan_;
  int weight_offset_;
  int units_;
  Convolution convolution_;
  int pixels_;
  bool writes_in_place_;
  std::vector<int> group_origins_;
  int run_pixels_;
  Values run_;
  const float* weights_ = nullptr;

  const float* held_image_ = nullptr;
  Values held_;
  Values projections_;
};

}  // namespace

std::unique_ptr<Stage> make_affine_stage(const Kernels& kernels, const Architecture& architecture,
                                         int stage) {
  const StagePlan& plan = architecture.stages[stage];
  const int offset = plan.operation == Operation::identity ? 0 : architecture.blocks[plan.first_block].offset;
  return std::make_unique<AffineStage>(kernels, plan, offset);
}

}  // namespace ensift::models
