#pragma once

#include "kernels.hpp"

#include <ensift/kalman/layered_model.hpp>

#include <array>
#include <memory>
#include <vector>

namespace ensift::models {

/// A group is one sample for each vector lane. A stage takes this many groups at most.
constexpr int max_groups = 12;

/// Zeroed storage for `count` values of `lanes` floats, aligned for any vector width.
class Values {
 public:
  Values() = default;
  Values(Index count, int lanes) : lines_((count * lanes + line_floats - 1) / line_floats), lanes_(lanes) {}

  float* at(Index value) { return reinterpret_cast<float*>(lines_.data()) + value * lanes_; }

 private:
  static constexpr Index line_floats = 16;
  struct alignas(64) Line {
    std::array<float, line_floats> floats;
  };
  std::vector<Line> lines_;
  int lanes_ = 0;
};

/// Up to `max_groups` members, each differing from the held weights by a b' in one block.
struct VariationChunk {
  int block = 0;
  /// units x members
  Eigen::MatrixXf a;
  /// members x (inputs + 1), which is how `Kernels::affine` takes weights
  Eigen::MatrixXf b;
};

/// Runs one StagePlan.
class Stage {
 public:
  virtual ~Stage() = default;

  /// The weights of the whole network, which must last until they are set again.
  virtual void set_weights(const float* weights) = 0;
  /// `in` and `out` hold one group after another.
  virtual void apply(const float* in, int groups, float* out) = 0;

  /// Applies the stage to one group, and keeps what the calls below need. `in` must last.
  virtual void hold(const float* in, float* out) = 0;
  /// Writes the held group's output for `count` members of the chunk. A chunk's members are asked for in
  /// order.
  virtual void apply_varied(const VariationChunk& chunk, int first, int count, float* out) = 0;
  /// Examples of a block's inputs in the first `samples` lanes of the held group, one a row, ending in 1.
  virtual Matrix block_inputs(int block, int samples) = 0;
};

std::unique_ptr<Stage> make_affine_stage(const Kernels& kernels, const Architecture& architecture, int stage);
std::unique_ptr<Stage> make_recurrent_stage(const Kernels& kernels, const Architecture& architecture,
                                            int stage);

/// 0, stride, 2 stride, ...
std::vector<int> multiples(int count, int stride);

/// Rows for `Stage::block_inputs`: the patches at an even spread of `origins`.
Matrix sample_patches(const float* in, std::span<const int> origins, Patch patch, int lanes, int samples);

}  // namespace ensift::models
