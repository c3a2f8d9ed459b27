#pragma once

#include <ensift/tasks/job.hpp>
#include <ensift/tasks/score.hpp>

namespace ensift::tasks {

struct Training : Outcome {
  /// "classification", "regression" or "forecasting".
  std::string task;
  std::string method;
  std::vector<std::string> layers;
  Index weights = 0;
  Index steps = 0;
  Index samples_seen = 0;
  Index evaluations = 0;
  /// The time that the steps took, without reading and final scoring.
  double training_seconds = 0;
  std::string stopped;

  /// Of the final network.
  std::optional<Score> test;
  std::optional<Score> validation;
  /// In a single pass: of each sample, just before it was learnt from.
  std::optional<Score> online;
  /// For a series: the test error 1, 2, ... steps ahead, and that of repeating the last value.
  std::vector<double> forecast_rmse;
  std::vector<double> persistence_rmse;
};

/// Collective. Trains the deck's network without gradients, and writes it to a result file.
Training train(const Job& job);

}  // namespace ensift::tasks
