#pragma once

#include "encoding.hpp"

#include <ensift/kalman/method.hpp>

// The deck's tables `model`, `ensemble` and `stop`, with their defaults.
namespace ensift::tasks {

std::vector<std::string> training_keys();

struct TrainingOptions {
  std::string method;
  kalman::Settings settings;
  kalman::Limits limits;
  /// With no limit given, a run also ends once the validation loss has stopped falling.
  bool stops_by_itself = false;
  bool online = false;
  bool records_test = false;
  Index horizon = 1;
};

TrainingOptions read_training_options(const io::Deck& deck, std::vector<std::string>& warnings);

/// Refuses layers whose outputs do not match the targets.
models::Architecture read_architecture(const io::Deck& deck, const Encoding& encoding);
kalman::SampleLoss read_loss(const io::Deck& deck, const Encoding& encoding);

}  // namespace ensift::tasks
