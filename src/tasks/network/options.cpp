#include "options.hpp"

#include "saved_network.hpp"

#include <algorithm>

namespace ensift::tasks {
namespace {

constexpr Index most = 100'000;

kalman::Settings usual_settings(const std::string& method, bool online) {
  if (method == "layered") return {.members = online ? 2048 : 1024, .batch = 16};
  if (method == "es") return {.spread = 0.05, .step = {.size = 0.01}};
  return {.spread = 0.3, .noise = {.scale = 0.003}, .precision = kalman::Precision::single};
}

void warn_of_unused_keys(const io::Deck& deck, const std::string& method,
                         std::vector<std::string>& warnings) {
  std::vector<std::string> used = {"method", "members", "batch"};
  if (method == "layered") used.emplace_back("pool");
  if (method != "layered") used.insert(used.end(), {"spread", "step"});
  if (method == "eki") used.insert(used.end(), {"epsilon", "momentum", "noise", "noise_rule", "refresh"});
  for (const std::string& name : deck.names("ensemble")) {
    if (std::ranges::count(used, name) == 0) {
      warnings.push_back(fmt::format("ensemble.{} has no effect on the method '{}'", name, method));
    }
  }
}

kalman::Settings read_settings(const io::Deck& deck, const std::string& method, bool online) {
  kalman::Settings settings = usual_settings(method, online);
  const auto read = [&]<class T>(const char* key, T& value, T low, T high) {
    value = deck.within(key, value, low, high);
  };
  read("ensemble.members", settings.members, Index{2}, most);
  read("ensemble.batch", settings.batch, Index{1}, most);
  // A single pass cannot come back to the samples that it passes over.
  settings.pool = (online ? 2 : 16) * settings.batch;
  read("ensemble.pool", settings.pool, settings.batch, 16 * most);
  read("ensemble.spread", settings.spread, 1e-9, 1e3);
  read("ensemble.step", settings.step.size, 1e-9, 1e3);
  read("ensemble.epsilon", settings.step.epsilon, 1e-12, 1e6);
  read("ensemble.momentum", settings.momentum.cap, 0.0, 1.0);
  read("ensemble.noise", settings.noise.scale, 0.0, 1e3);
  read("ensemble.refresh", settings.refresh, 0.0, 1e3);
  settings.noise.follows_step = deck.choice("ensemble.noise_rule", {"steady", "step"}) == "step";
  return settings;
}

std::vector<std::string> usual_layers(const Encoding& encoding) {
  std::vector<std::string> layers = {"dense 64", "relu", "dense 32", "tanh"};
  if (encoding.kind == DataKind::series) layers = {"gru 16"};
  if (std::min(encoding.shape.height, encoding.shape.width) >= 22) {
    layers.clear();
    for (const char* conv : {"conv 12 3", "conv 24 3", "conv 32 3"})
      layers.insert(layers.end(), {conv, "layernorm", "maxpool 2", "relu"});
    layers.insert(layers.end(), {"dense 100", "relu"});
  }
  layers.push_back(fmt::format("dense {}", total_width(encoding.targets)));
  return layers;
}

}  // namespace

std::vector<std::string> training_keys() {
  std::vector<std::string> keys = io::TableOptions::deck_keys();
  keys.insert(
      keys.end(),
      {"data.dir",         "data.file",        "data.test_file",    "data.inputs",      "data.target",
       "data.test_inputs", "data.test_target", "data.features",     "data.ignore",      "data.shape",
       "data.task",        "data.classes",     "data.test",         "data.validation",  "data.online",
       "data.series",      "data.window",      "forecast.horizon",  "model.layers",     "model.loss",
       "ensemble.method",  "ensemble.members", "ensemble.batch",    "ensemble.pool",    "ensemble.spread",
       "ensemble.step",    "ensemble.epsilon", "ensemble.momentum", "ensemble.noise",   "ensemble.noise_rule",
       "ensemble.refresh", "stop.steps",       "stop.seconds",      "stop.evaluations", "history.test"});
  return keys;
}

TrainingOptions read_training_options(const io::Deck& deck, std::vector<std::string>& warnings) {
  TrainingOptions options;
  options.method = deck.choice("ensemble.method", {"layered", "eki", "es"});
  options.online = deck.get("data.online", false);
  options.records_test = deck.get("history.test", false);
  options.horizon = deck.within<Index>("forecast.horizon", 12, 1, 10'000);
  options.settings = read_settings(deck, options.method, options.online);
  warn_of_unused_keys(deck, options.method, warnings);

  kalman::Limits& limits = options.limits;
  constexpr Index unlimited = std::numeric_limits<Index>::max();
  options.stops_by_itself = deck.names("stop").empty() && !options.online;
  limits.steps = deck.within<Index>("stop.steps", unlimited, 0, unlimited);
  limits.evaluations =
      deck.within<Index>("stop.evaluations", options.stops_by_itself ? 100'000'000 : unlimited, 1, unlimited);
  if (deck.has("stop.seconds")) limits.seconds = deck.within("stop.seconds", 1.0, 1e-3, 1e9);
  return options;
}

models::Architecture read_architecture(const io::Deck& deck, const Encoding& encoding) {
  const std::vector<std::string> layers = deck.get("model.layers", usual_layers(encoding));
  models::Architecture architecture;
  try {
    architecture = models::plan_network(layers, encoding.shape);
  } catch (const InputError& error) {
    throw deck.error("model.layers", fmt::format("cannot be built: {}", error.what()));
  }
  const Index wanted = total_width(encoding.targets);
  if (architecture.output_count() != wanted) {
    throw deck.error("model.layers",
                     fmt::format(R"(give {} outputs, but the data have {} {}; end with "dense {}")",
                                 architecture.output_count(), wanted,
                                 encoding.classifies() ? "classes" : "targets", wanted));
  }
  return architecture;
}

kalman::SampleLoss read_loss(const io::Deck& deck, const Encoding& encoding) {
  using enum kalman::SampleLoss;
  if (!deck.has("model.loss")) return encoding.classifies() ? cross_entropy : squared;
  if (deck.choice("model.loss", {loss_name(cross_entropy), loss_name(squared)}) == loss_name(squared))
    return squared;
  if (!encoding.classifies())
    throw deck.error("model.loss", "can be cross-entropy only if the target is a class");
  return cross_entropy;
}

}  // namespace ensift::tasks
