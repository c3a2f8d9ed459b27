#include "stage.hpp"

#include <algorithm>
#include <numeric>

namespace ensift::models {
namespace {

/// Where each output pixel's patch starts: pooling window by pooling window, then the pixels that pooling
/// drops, which count only for the layer norm.
std::vector<int> origins_by_window(const StagePlan& plan, int row_stride) {
  std::vector<int> origins;
  const auto add = [&](int y, int x) { origins.push_back(y * row_stride + x * plan.input.channels); };
  for (int window = 0; window < plan.output.pixels(); ++window) {
    for (int pixel = 0; pixel < plan.pool * plan.pool; ++pixel) {
      add(window / plan.output.width * plan.pool + pixel / plan.pool,
          window % plan.output.width * plan.pool + pixel % plan.pool);
    }
  }
  for (int y = 0; plan.normalise && y < plan.unpooled.height; ++y) {
    const int first_dropped = y < plan.output.height * plan.pool ? plan.output.width * plan.pool : 0;
    for (int x = first_dropped; x < plan.unpooled.width; ++x) add(y, x);
  }
  return origins;
}

/// A convolution, a dense layer or the identity, with its layer norm, pooling and activation. Pixels are
/// made and pooled a few at a time, so the unpooled image never leaves the first-level cache.
class AffineStage : public Stage {
 public:
  AffineStage(const Kernels& kernels, const StagePlan& plan, int weight_offset)
      : kernels_(kernels), plan_(plan), weight_offset_(weight_offset), units_(plan.unpooled.channels) {
    const int row_stride = (plan.input.width + 2 * plan.pad) * plan.input.channels;
    patch_ =
        plan.operation == Operation::dense
            ? Patch{.run = plan.input.size()}
            : Patch{.rows = plan.kernel, .run = plan.kernel * plan.input.channels, .row_stride = row_stride};
    origins_ = origins_by_window(plan, row_stride);
    for (int group = 0; group < max_groups; ++group) group_origins_.push_back(group * plan.input.size());

    constexpr int cached_values = 192;
    const int whole_tiles = std::lcm(4, plan.pool * plan.pool);
    run_pixels_ = whole_tiles * std::max(1, cached_values / (whole_tiles * units_));
    run_ = Values(Index{run_pixels_} * units_, kernels.lanes);
    if (plan.pad > 0) padded_ = Values(Index{plan.input.height + 2 * plan.pad} * row_stride, kernels.lanes);
  }

  void apply(const float* weights, const float* in, int groups, float* out) override {
    if (plan_.unpooled.pixels() == 1 && plan_.pad == 0 && plan_.operation != Operation::identity) {
      // With one pixel to a sample, groups take the place of pixels in the kernel's tiles.
      kernels_.affine(in, std::span(group_origins_).first(groups), patch_, weights + weight_offset_, units_,
                      out);
      for (int group = 0; group < groups; ++group)
        finish(out + floats(group * units_), [](int, int, float*) {});
      return;
    }
    for (int group = 0; group < groups; ++group) {
      const float* image = padded(in + floats(group * plan_.input.size()));
      finish(out + floats(group * plan_.output.size()),
             [&](int first, int count, float* pixels) { make_pixels(weights, image, first, count, pixels); });
    }
  }

  void hold(const float* weights, const float* in, float* out) override {
    if (held_image_ == nullptr) {
      held_ = Values(Index{pixel_count()} * units_, kernels_.lanes);
      projections_ = Values(Index{pixel_count()} * max_groups, kernels_.lanes);
    }
    held_image_ = padded(in);
    make_pixels(weights, held_image_, 0, pixel_count(), held_.at(0));
    finish(out, [&](int first, int count, float* pixels) {
      std::copy_n(held_.at(Index{first} * units_), floats(count * units_), pixels);
    });
  }

  // (W + a b') x = W x + a (b . x), where W x is held and b . x is one channel of a convolution.
  void apply_varied(const VariationChunk& chunk, int first_member, int count, float* out) override {
    const auto members = static_cast<int>(chunk.b.rows());
    if (first_member == 0)
      kernels_.affine(held_image_, origins_, patch_, chunk.b.data(), members, projections_.at(0));
    for (int member = first_member; member < first_member + count; ++member) {
      finish(out, [&](int first, int pixel_total, float* pixels) {
        kernels_.add_outer(held_.at(Index{first} * units_), projections_.at(Index{first} * members + member),
                           members, chunk.a.col(member).data(), pixel_total, units_, pixels);
      });
      out += floats(plan_.output.size());
    }
  }

  Matrix block_inputs(int /*block*/, int samples) override {
    return sample_patches(held_image_, origins_, patch_, kernels_.lanes, samples);
  }

 private:
  [[nodiscard]] Index floats(Index values) const { return values * kernels_.lanes; }
  [[nodiscard]] int pixel_count() const { return static_cast<int>(origins_.size()); }

  const float* padded(const float* image) {
    if (plan_.pad == 0) return image;
    const int row = plan_.input.width * plan_.input.channels;
    for (Index y = 0; y < plan_.input.height; ++y) {
      std::copy_n(image + floats(y * row), floats(row),
                  padded_.at((y + plan_.pad) * patch_.row_stride + Index{plan_.pad} * plan_.input.channels));
    }
    return padded_.at(0);
  }

  void make_pixels(const float* weights, const float* image, int first, int count, float* pixels) const {
    const auto origins = std::span(origins_).subspan(first, count);
    if (plan_.operation != Operation::identity) {
      return kernels_.affine(image, origins, patch_, weights + weight_offset_, units_, pixels);
    }
    for (const int origin : origins) pixels = std::copy_n(image + floats(origin), floats(units_), pixels);
  }

  /// Pools, normalises and activates one group, whose pixels `make(first, count, pixels)` writes.
  template <class Make>
  void finish(float* out, const Make& make) {
    const int window = plan_.pool * plan_.pool;
    const int pooled_pixels = plan_.output.pixels() * window;
    alignas(64) std::array<float, 32> moments{};
    for (int first = 0; first < pixel_count(); first += run_pixels_) {
      const int count = std::min(run_pixels_, pixel_count() - first);
      float* pixels = window == 1 ? out + floats(first * units_) : run_.at(0);
      make(first, count, pixels);
      if (plan_.normalise) kernels_.add_moments(pixels, count * units_, moments.data());
      if (window > 1 && first < pooled_pixels) {
        kernels_.pool(pixels, std::min(count, pooled_pixels - first) / window, window, units_,
                      out + floats(first / window * units_));
      }
    }
    if (plan_.normalise || plan_.activation != Activation::none) {
      kernels_.activate(out, plan_.output.size(), moments.data(), plan_.normalise ? plan_.unpooled.size() : 0,
                        plan_.activation);
    }
  }

  Kernels kernels_;
  StagePlan plan_;
  int weight_offset_;
  int units_;
  Patch patch_;
  std::vector<int> origins_;
  std::vector<int> group_origins_;
  int run_pixels_;
  Values run_;
  Values padded_;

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
