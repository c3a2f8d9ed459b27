#pragma once

#include "dataset.hpp"
#include "options.hpp"
#include "scoring.hpp"

#include <ensift/core/progress.hpp>

namespace ensift::tasks {

/// Watches a training run. It passes the training samples on, and in a single pass scores each before it is
/// learnt from; it keeps the weights that do best on the validation samples; and it shows progress. What it
/// must remember is in the state, and its passes count as evaluations. Borrows all its arguments.
class Monitor : public kalman::SampleSource {
 public:
  Monitor(const parallel::Communicator& comm, const Dataset& data, const TrainingOptions& options,
          kalman::LayeredModel& network, kalman::SampleLoss loss, kalman::State& state);

  Index advance(Index position, Index count) override;
  [[nodiscard]] kalman::Batch take(const Indices& samples) const override {
    return data_.training->take(samples);
  }
  [[nodiscard]] Matrix targets() const override { return data_.training->targets(); }

  /// Collective. Returns whether the run should go on.
  bool after_step();

  /// Collective. The run's answer.
  Vector final_weights();
  /// Collective. Nothing if there are no samples.
  [[nodiscard]] std::optional<Score> score(const Vector& weights, const Samples& samples) const;
  [[nodiscard]] std::optional<Score> online_score() const;

 private:
  /// Whether the series `name` is due for another entry, which it is each time the run has grown by `growth`.
  [[nodiscard]] bool is_due(const std::string& name, double growth) const;
  void record(const std::string& name, const Score& score);
  void validate();

  parallel::Communicator comm_;
  const Dataset& data_;
  const TrainingOptions& options_;
  kalman::LayeredModel& network_;
  kalman::SampleLoss loss_;
  kalman::State& state_;
  Progress progress_;
};

}  // namespace ensift::tasks
