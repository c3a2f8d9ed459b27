#include <ensift/core/errors.hpp>
#include <ensift/models/network/architecture.hpp>

#include <charconv>
#include <iterator>
#include <sstream>

namespace ensift::models {
namespace {

// Offsets into weights and activations are ints, and an activation is a vector of up to 16 floats.
constexpr double max_weights = 1e8;
constexpr double max_activations = 4e6;
constexpr int max_argument = 1'000'000;

std::vector<std::string> split_words(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

int whole_number(const std::string& word, int least) {
  int value = 0;
  const char* end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  if (error != std::errc() || stop != end || value < least || value > max_argument) {
    throw InputError("\"{}\" is not a whole number from {} to {}", word, least, max_argument);
  }
  return value;
}

void require_form(bool matches, const char* form) {
  if (!matches) throw InputError("write it as {}", form);
}

Shape checked_shape(int height, int width, int channels) {
  if (1.0 * height * width * channels > max_activations) {
    throw InputError("{} x {} x {} values for each sample are more than the limit of {:.0f}", height, width,
                     channels, max_activations);
  }
  return {height, width, channels};
}

class Planner {
 public:
  explicit Planner(Shape input) : shape_(checked_shape(input.height, input.width, input.channels)) {}

  void add(const std::vector<std::string>& words) {
    const std::string name = words.empty() ? "" : words[0];
    if (name == "conv") {
      const bool padded = words.size() == 5 && words[3] == "pad";
      require_form(words.size() == 3 || padded, R"("conv CHANNELS SIZE" or "conv CHANNELS SIZE pad N")");
      add_conv(whole_number(words[1], 1), whole_number(words[2], 1), padded ? whole_number(words[4], 0) : 0);
    } else if (name == "dense") {
      require_form(words.size() == 2, R"("dense UNITS")");
      add_dense(whole_number(words[1], 1));
    } else if (name == "elman" || name == "gru") {
      require_form(words.size() == 2, R"("elman UNITS" or "gru UNITS")");
      add_recurrent(name, whole_number(words[1], 1));
    } else if (name == "maxpool") {
      require_form(words.size() == 2, R"("maxpool SIZE")");
      add_pool(whole_number(words[1], 1));
    } else if (name == "layernorm" || name == "relu" || name == "tanh") {
      require_form(words.size() == 1, "that one word");
      name == "layernorm" ? add_norm() : add_activation(name == "relu" ? Activation::relu : Activation::tanh);
    } else {
      throw InputError("the layers are conv, dense, elman, gru, layernorm, maxpool, relu and tanh");
    }
    shape_ = plan_.stages.back().output;
  }

  const Architecture& plan() const { return plan_; }

 private:
  StagePlan& begin_stage(Operation operation, Shape output) {
    return plan_.stages.emplace_back(StagePlan{.operation = operation,
                                               .input = shape_,
                                               .unpooled = output,
                                               .output = output,
                                               .first_block = static_cast<int>(plan_.blocks.size())});
  }

  void add_block(const std::string& kind, const char* part, double inputs, int units, int taps, int uses) {
    const int offset = plan_.blocks.empty() ? 0 : plan_.weight_count();
    if (offset + (inputs + 1) * units > max_weights) {
      throw InputError("it takes the network past the limit of {:.0f} weights", max_weights);
    }
    const int stage = static_cast<int>(plan_.stages.size()) - 1;
    if (plan_.blocks.empty() || plan_.blocks.back().stage != stage) ++weighted_layers_;
    plan_.blocks.push_back({.name = fmt::format("{}{}{}", kind, weighted_layers_, part),
                            .offset = offset,
                            .inputs = static_cast<int>(inputs),
                            .units = units,
                            .fan_out = units * taps,
                            .stage = stage});
    plan_.stages.back().multiply_adds += static_cast<std::int64_t>(inputs) * units * uses;
  }

  void add_conv(int channels, int kernel, int pad) {
    const Shape padded = checked_shape(shape_.height + 2 * pad, shape_.width + 2 * pad, shape_.channels);
    require_fit(kernel, padded);
    const Shape output = checked_shape(padded.height - kernel + 1, padded.width - kernel + 1, channels);
    StagePlan& stage = begin_stage(Operation::conv, output);
    stage.kernel = kernel;
    stage.pad = pad;
    add_block("conv", "", 1.0 * kernel * kernel * shape_.channels, channels, kernel * kernel,
              output.pixels());
  }

  void add_dense(int units) {
    begin_stage(Operation::dense, {1, 1, units});
    add_block("dense", "", shape_.size(), units, 1, 1);
  }

  // The rows of the input are the time steps. A recurrent layer hands on its last state, or every state if
  // another recurrent layer follows directly.
  void add_recurrent(const std::string& kind, int units) {
    if (!plan_.stages.empty() && plan_.stages.back().recurrent()) {
      StagePlan& previous = plan_.stages.back();
      shape_ = previous.output = previous.unpooled = {previous.input.height, 1, shape_.channels};
    }
    const int gates = kind == "gru" ? 3 * units : units;
    checked_shape(shape_.height, 1, gates);
    begin_stage(kind == "gru" ? Operation::gru : Operation::elman, {1, 1, units});
    add_block(kind, "_input", shape_.width * shape_.channels, gates, 1, shape_.height);
    add_block(kind, "_state", units, gates, 1, shape_.height);
  }

  void add_norm() {
    StagePlan& stage = stage_where([](const StagePlan& last) {
      return !last.normalise && last.pool == 1 && last.activation == Activation::none;
    });
    if (shape_.size() == 1)
      throw InputError("its input is a single value, which it would always turn into 0");
    stage.normalise = true;
  }

  void add_pool(int size) {
    require_fit(size, shape_);
    StagePlan& stage = stage_where([](const StagePlan& last) { return last.pool == 1; });
    stage.pool = size;
    stage.output = {shape_.height / size, shape_.width / size, shape_.channels};
  }

  void add_activation(Activation activation) {
    stage_where([](const StagePlan& last) { return last.activation == Activation::none; }).activation =
        activation;
  }

  /// The last stage if it has room for the layer, or else a new one.
  StagePlan& stage_where(bool (*has_room)(const StagePlan&)) {
    const bool joins =
        !plan_.stages.empty() && !plan_.stages.back().recurrent() && has_room(plan_.stages.back());
    return joins ? plan_.stages.back() : begin_stage(Operation::identity, shape_);
  }

  static void require_fit(int window, Shape input) {
    if (window > input.height || window > input.width) {
      throw InputError("its {0} x {0} window is larger than its {1} x {2} input", window, input.height,
                       input.width);
    }
  }

  Architecture plan_;
  Shape shape_;
  int weighted_layers_ = 0;
};

}  // namespace

Architecture plan_network(const std::vector<std::string>& layers, Shape input) {
  Planner planner(input);
  for (std::size_t index = 0; index < layers.size(); ++index) {
    const std::size_t number = index + 1;
    std::string layer = layers[index];
    if (number < layers.size() && layers[number].starts_with("pad ")) layer += " " + layers[++index];
    try {
      planner.add(split_words(layer));
    } catch (const InputError& error) {
      throw InputError("layer {} (\"{}\"): {}", number, layer, error.what());
    }
  }
  Architecture architecture = planner.plan();
  if (architecture.blocks.empty()) throw InputError("no layer has weights: add conv, dense, elman or gru");
  architecture.layers = layers;
  return architecture;
}

}  // namespace ensift::models
