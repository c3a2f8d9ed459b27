#pragma once

#include <ensift/kalman/calibration.hpp>
#include <ensift/tasks/job.hpp>

namespace ensift::tasks {

struct Calibrated : Outcome {
  std::vector<kalman::Parameter> parameters;
  /// The names of the observed quantities, which are the noise groups.
  std::vector<std::string> observed;
  /// Nothing after a trial run, or while runs are pending.
  std::optional<kalman::Posterior> posterior;
  std::string method;
  std::string stopped;
  Index steps = 0;
  Index timeouts = 0;

  /// What the one run of `model.check` gave.
  struct Trial {
    Index outputs = 0;
    double seconds = 0;
    /// The root mean square of its differences from the data.
    double rmse = 0;
    std::filesystem::path folder{};
  };
  std::optional<Trial> trial;

  /// The folders whose runs the user has to do next.
  std::vector<std::filesystem::path> pending;
};

/// Collective. Fits the deck's formula, ODE or command to its data.
Calibrated calibrate(const Job& job);
/// Collective. The same with a model of the caller's, which takes the deck's parameters in their order.
Calibrated calibrate(const Job& job, kalman::ForwardModel& model);

/// Collective. Writes the inputs of the next runs, unless they are written, and lists their folders.
Calibrated ask(const Job& job);
/// Collective. Takes the outputs of those runs, and goes on to the next ones or to the result.
Calibrated tell(const Job& job);

}  // namespace ensift::tasks
