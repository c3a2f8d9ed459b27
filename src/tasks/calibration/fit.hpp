#pragma once

#include <ensift/io/result.hpp>
#include <ensift/models/folder_model.hpp>
#include <ensift/tasks/calibrate.hpp>
#include <ensift/tasks/early_end.hpp>

#include "restart/checkpoints.hpp"
#include "study.hpp"

namespace ensift::tasks {

/// The name that a job's result and folders start with.
std::string study_name(const Job& job);

/// Collective. A model's log, as the group `runs`.
void write_log(io::ResultWriter& file, const models::RunLog& log);
models::RunLog read_log(const io::Hdf5Reader& file);

/// A study's calibration, from any state to its result file. All is collective.
class Fit {
 public:
  /// Borrows its arguments. `log` is the model's, if its runs have folders.
  Fit(const Job& job, const Study& study, kalman::ForwardModel& model, const models::RunLog* log);

  /// Calls `after_step` as `solve` does. If too many runs fail, the last good state is written as the result,
  /// and the error says so.
  Calibrated run(kalman::State& state, const kalman::Observer& after_step = {});
  /// The same, with checkpoints, to each of which `more` adds.
  Calibrated run(kalman::State& state, Checkpoints& checkpoints, const Checkpoints::Contents& more);

  [[nodiscard]] Plan plan() const;

 private:
  using Solver = std::function<kalman::StopReason(const kalman::Limits&, const kalman::Observer&)>;
  Calibrated run_with(const Solver& solver, kalman::State& state, const kalman::Observer& after_step);
  Calibrated finish(const kalman::State& state, kalman::StopReason reason);
  void write(io::ResultWriter& file, const Calibrated& calibrated, const kalman::State& state) const;

  const Job& job_;
  const Study& study_;
  const models::RunLog* log_;
  kalman::Calibration calibration_;
  io::ResultPlace place_;
  const Checkpoints* checkpoints_ = nullptr;
};

}  // namespace ensift::tasks
