#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ensift::models {

/// One sample's values, stored as [height][width][channels]. A table's row is 1 x 1 x columns, and a
/// window of a series is steps x 1 x columns.
struct Shape {
  int height = 1;
  int width = 1;
  int channels = 1;

  [[nodiscard]] int pixels() const { return height * width; }
  [[nodiscard]] int size() const { return pixels() * channels; }
  bool operator==(const Shape&) const = default;
};

enum class Activation { none, relu, tanh };
enum class Operation { identity, conv, dense, elman, gru };

/// One affine map's part of the weight vector, stored as [inputs + 1][units]: the last row is the bias.
struct WeightBlock {
  std::string name;
  int offset = 0;
  int inputs = 0;
  int units = 0;
  int fan_out = 0;
  int stage = 0;

  [[nodiscard]] int size() const { return (inputs + 1) * units; }
};

/// Consecutive layers that run as one: an operation, then layer norm, pooling and an activation. Pooling
/// commutes with the other two, since both are increasing, so it runs first and they touch fewer values.
struct StagePlan {
  Operation operation = Operation::identity;
  Shape input;
  Shape unpooled;
  Shape output;
  int kernel = 1;
  int pad = 0;
  int pool = 1;
  bool normalise = false;
  Activation activation = Activation::none;
  int first_block = 0;
  std::int64_t multiply_adds = 0;

  [[nodiscard]] bool recurrent() const {
    return operation == Operation::elman || operation == Operation::gru;
  }
};

/// A stack of layers with every shape worked out.
struct Architecture {
  std::vector<std::string> layers;
  std::vector<StagePlan> stages;
  std::vector<WeightBlock> blocks;

  [[nodiscard]] Shape input() const { return stages.front().input; }
  [[nodiscard]] int output_count() const { return stages.back().output.size(); }
  [[nodiscard]] int weight_count() const { return blocks.back().offset + blocks.back().size(); }
};

/// Reads layers such as "conv 12 3 pad 1", "layernorm", "maxpool 2", "relu", "tanh", "dense 10", "elman 8"
/// and "gru 8". Throws InputError, naming the layer, for one that is unknown or does not fit its input.
Architecture plan_network(const std::vector<std::string>& layers, Shape input);

}  // namespace ensift::models
