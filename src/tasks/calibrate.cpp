#include <ensift/tasks/calibrate.hpp>

#include <ensift/core/progress.hpp>

#include <cmath>
#include <cstring>

#include "calibration/deck_models.hpp"
#include "calibration/fit.hpp"
#include "plan.hpp"
#include "restart/resumable_solve.hpp"

namespace ensift::tasks {
namespace {

namespace fs = std::filesystem;

/// A new folder, so that jobs which share a working folder never share a run. It goes again if it stays
/// empty.
class RunsFolder {
 public:
  /// A resumed job goes on in its `earlier` one.
  RunsFolder(const Job& job, const fs::path& earlier) : comm_(job.comm), path_(earlier) {
    if (!earlier.empty()) return;
    const fs::path parent = job.deck.get<fs::path>("model.folder", "");
    std::string name = parent / (study_name(job) + ".runs-XXXXXX");
    comm_.on_root([&] {
      std::error_code reported_below;
      fs::create_directories(parent, reported_below);
      if (mkdtemp(name.data()) == nullptr) {
        throw InputError("cannot make a folder for the runs in {}: {}",
                         (fs::current_path() / parent).string(), std::strerror(errno));
      }
    });
    comm_.broadcast_resized(name);
    path_ = name;
  }
  RunsFolder(const RunsFolder&) = delete;
  RunsFolder& operator=(const RunsFolder&) = delete;
  ~RunsFolder() {
    std::error_code in_use;
    if (comm_.is_root()) fs::remove(path_, in_use);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  parallel::Communicator comm_;
  fs::path path_;
};

/// One run at the parameters' starting values.
Calibrated try_once(const Job& job, const Study& study, kalman::ForwardModel& model,
                    const models::FolderModel* folders) {
  kalman::Ensemble member(job.comm, 1, kalman::entry_count(study.parameters));
  Index next = 0;
  for (const kalman::Parameter& parameter : study.parameters) {
    for (const kalman::Belief& entry : parameter.entries)
      member.local().row(next++).setConstant(entry.value(entry.start()));
  }
  Calibrated::Trial trial{.outputs = model.output_count(),
                          .folder = folders != nullptr ? folders->folder(0) : ""};
  const Stopwatch clock;
  const Array outputs = model.evaluate(member).gathered();
  trial.seconds = job.comm.max(clock.seconds());
  if (folders != nullptr && !folders->log.first_failure.empty()) {
    throw SolveError("the trial run failed: {}", folders->log.first_failure);
  }
  const Array observed = study.observations.values;
  for (Index i = 0; i < outputs.size(); ++i) {
    if (std::isnan(observed[i]) || std::isfinite(outputs[i])) continue;
    throw SolveError("the trial run failed: its output for {} is {}",
                     study.table.place(i / std::ssize(study.observed)), outputs[i]);
  }
  trial.rmse = std::sqrt(observed.isNaN().select(0.0, outputs - observed).square().sum() /
                         static_cast<double>(observed.isFinite().count()));
  Calibrated calibrated;
  calibrated.trial = trial;
  return calibrated;
}

Calibrated calibrate(const Job& job, const Study& study, kalman::ForwardModel& model) {
  Fit fit(job, study, model, nullptr);
  review(job, fit.plan());
  if (job.deck.get("model.check", false)) return try_once(job, study, model, nullptr);
  Checkpoints checkpoints(job, "calibrate", study_name(job), study.inputs);
  kalman::State state;
  restore(job.comm, checkpoints, state);
  return fit.run(state, checkpoints, {});
}

Calibrated calibrate_program(const Job& job, Study& study) {
  models::RunFiles files = read_run_files(job, study);
  const bool trial = job.deck.get("model.check", false);
  kalman::State state;
  const auto files_of_job =
      trial ? nullptr : std::make_unique<Checkpoints>(job, "calibrate", study_name(job), study.inputs);
  const auto saved = trial ? std::nullopt : restore(job.comm, *files_of_job, state);
  const RunsFolder folder(job, saved ? saved->text("runs/folder") : "");
  models::ExternalProgram program(job.comm, std::move(files), folder.path(), read_launch(job.deck));
  Fit fit(job, study, program, &program.log);
  review(job, fit.plan());
  if (trial) return try_once(job, study, program, &program);

  Checkpoints& checkpoints = *files_of_job;
  const auto write_runs = [&](io::ResultWriter& file) {
    write_log(file, program.log);
    file.write_text("runs/folder", folder.path().string());
  };
  // Even the first runs need a checkpoint to belong to.
  if (saved) {
    program.log = read_log(*saved);
  } else {
    checkpoints.save(write_runs);
  }
  program.journal = checkpoints.journal();
  try {
    return fit.run(state, checkpoints, write_runs);
  } catch (const Error&) {
    if (job.comm.is_root() && !models::RunJournal::forget_failures(program.journal) && state.step == 0) {
      checkpoints.discard(true);
    }
    throw;
  }
}

}  // namespace

Calibrated calibrate(const Job& job, kalman::ForwardModel& model) {
  return calibrate(job, read_study(job), model);
}

Calibrated calibrate(const Job& job) {
  const io::Deck& deck = job.deck;
  Study study = read_study(job);
  const std::array kinds = {deck.has("model.expression"), deck.has("model.equations"),
                            deck.has("model.command")};
  if (std::ranges::count(kinds, true) != 1)
    throw deck.error("model", "needs exactly one of expression, equations and command");
  if (deck.has("model.expression")) return calibrate(job, study, *read_formula_model(deck, study));
  if (deck.has("model.equations")) return calibrate(job, study, *read_ode_model(deck, study));
  return calibrate_program(job, study);
}

}  // namespace ensift::tasks
