#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/models/network/architecture.hpp>

#include <cmath>
#include <sstream>

namespace ensift::test {

/// A network as plain loops in double precision, one layer at a time, sharing no code with the product.
class ReferenceNetwork {
 public:
  static Vector apply(const std::vector<std::string>& layers, models::Shape shape, const Vector& weights,
                      const Vector& input) {
    ReferenceNetwork network(shape, weights, input);
    for (std::size_t l = 0; l < layers.size(); ++l) {
      const bool feeds_recurrent =
          l + 1 < layers.size() && (layers[l + 1].starts_with("gru") || layers[l + 1].starts_with("elman"));
      network.apply_layer(layers[l], feeds_recurrent);
    }
    return network.values_;
  }

 private:
  ReferenceNetwork(models::Shape shape, const Vector& weights, Vector input)
      : shape_(shape), next_weight_(weights.data()), values_(std::move(input)) {}

  void apply_layer(const std::string& layer, bool feeds_recurrent) {
    std::istringstream words(layer);
    std::string name;
    std::string pad_word;
    int first = 0;
    int second = 0;
    int pad = 0;
    words >> name >> first >> second >> pad_word >> pad;
    if (name == "conv") convolve(first, second, pad);
    if (name == "maxpool") pool(first);
    if (name == "elman" || name == "gru") recur(name == "gru", first, feeds_recurrent);
    if (name == "relu") values_ = values_.cwiseMax(0);
    if (name == "tanh") values_ = values_.array().tanh();
    if (name == "dense") {
      values_ = affine(take(first, values_.size()), values_);
      shape_ = {1, 1, first};
    }
    if (name == "layernorm") {
      values_.array() -= values_.mean();
      values_ /= std::sqrt(values_.array().square().mean() + 1e-5);
    }
  }

  Matrix take(Index units, Index inputs) {
    const Matrix map = Matrix::Map(next_weight_, units, inputs + 1);
    next_weight_ += map.size();
    return map;
  }

  static Vector affine(const Matrix& map, const Vector& input) {
    return map.leftCols(input.size()) * input + map.col(input.size());
  }

  [[nodiscard]] double at(int y, int x, int channel) const {
    const bool inside = y >= 0 && y < shape_.height && x >= 0 && x < shape_.width;
    return inside ? values_[(y * shape_.width + x) * shape_.channels + channel] : 0;
  }

  void convolve(int channels, int size, int pad) {
    const models::Shape out{shape_.height + 2 * pad - size + 1, shape_.width + 2 * pad - size + 1, channels};
    Vector patch(size * size * shape_.channels);
    const Matrix map = take(channels, patch.size());
    Matrix result(channels, out.pixels());
    for (int pixel = 0; pixel < out.pixels(); ++pixel) {
      for (int k = 0; k < patch.size(); ++k) {
        const int tap = k / shape_.channels;
        patch[k] = at(pixel / out.width + tap / size - pad, pixel % out.width + tap % size - pad,
                      k % shape_.channels);
      }
      result.col(pixel) = affine(map, patch);
    }
    values_ = result.reshaped();
    shape_ = out;
  }

  void pool(int size) {
    const models::Shape out{shape_.height / size, shape_.width / size, shape_.channels};
    Vector result = Vector::Constant(out.size(), -1e300);
    for (int i = 0; i < out.size(); ++i) {
      const int pixel = i / out.channels;
      for (int tap = 0; tap < size * size; ++tap) {
        result[i] = std::max(result[i], at(pixel / out.width * size + tap / size,
                                           pixel % out.width * size + tap % size, i % out.channels));
      }
    }
    values_ = result;
    shape_ = out;
  }

  void recur(bool gated, int units, bool keep_all) {
    const Index width = values_.size() / shape_.height;
    const Matrix input_map = take(gated ? 3 * units : units, width);
    const Matrix state_map = take(input_map.rows(), units);
    Vector state = Vector::Zero(units);
    Matrix states(units, shape_.height);
    for (Index step = 0; step < shape_.height; ++step) {
      const Vector x = affine(input_map, values_.segment(step * width, width));
      const Vector h = affine(state_map, state);
      for (int u = 0; u < units; ++u) {
        const auto gate = [&](int k) { return 1 / (1 + std::exp(-x[k] - h[k])); };
        state[u] = gated ? std::lerp(std::tanh(x[2 * units + u] + gate(u) * h[2 * units + u]), state[u],
                                     gate(units + u))
                         : std::tanh(x[u] + h[u]);
      }
      states.col(step) = state;
    }
    values_ = keep_all ? Vector(states.reshaped()) : state;
    shape_ = {keep_all ? shape_.height : 1, 1, units};
  }

  models::Shape shape_;
  const double* next_weight_;
  Vector values_;
};

}  // namespace ensift::test
