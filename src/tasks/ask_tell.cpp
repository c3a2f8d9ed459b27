// A calibration whose runs are the user's. The campaign's folder holds the state as of the last finished
// step, and each call does the next step again from there, until it needs runs that have not been told.
#include <ensift/tasks/calibrate.hpp>

#include "calibration/deck_models.hpp"
#include "calibration/fit.hpp"
#include "kalman_state.hpp"

namespace ensift::tasks {
namespace {

namespace fs = std::filesystem;

class Campaign {
 public:
  explicit Campaign(const Job& job)
      : job_(job),
        study_(read_study(job)),
        runs_(read_run_files(job, study_),
              job.deck.get<fs::path>("model.folder", "") / (study_name(job) + ".runs")),
        fit_(job, study_, runs_, &runs_.log) {
    job.comm.on_root([&] {
      std::error_code failure;
      if (!exists(file("progress")) && exists(models::batch_folder(runs_.root(), 1))) {
        throw InputError("{} holds runs but no progress.h5; move it away to start afresh",
                         runs_.root().string());
      }
      fs::create_directories(runs_.root(), failure);
      if (failure) throw InputError("cannot make {}: {}", runs_.root().string(), failure.message());
    });
    if (job.comm.any(exists(file("progress")))) load();
  }

  /// Refuses outputs that are mostly not there yet.
  void take_outputs() {
    if (runs_.asked == 0)
      throw InputError("no runs have been asked for in {}; run `ensift ask` first", runs_.root().string());
    if (!result_.empty() || runs_.told == runs_.asked) return;
    job_.comm.on_root([&] {
      const auto silent = std::ranges::count_if(pending_folders(), [](const fs::path& folder) {
        return !exists(folder / "outputs.txt") && !exists(folder / "outputs.h5");
      });
      if (2 * silent <= pending_) return;
      throw InputError(
          "{} of the {} runs in {} have no outputs.txt or outputs.h5 yet; for one that has failed, write NaN "
          "there",
          silent, pending_, models::batch_folder(runs_.root(), runs_.told).string());
    });
    ++runs_.told;
  }

  Calibrated advance() {
    Calibrated calibrated;
    calibrated.result_file = result_;
    if (!result_.empty()) return calibrated;
    try {
      calibrated = fit_.run(state_, [&](const kalman::State& /*state*/) {
        save_state();
        return true;
      });
      result_ = calibrated.result_file;
    } catch (const models::RunsPending& pending) {
      pending_ = pending.members;
      calibrated.pending = pending_folders();
      calibrated.steps = state_.step;
    }
    save_progress();
    return calibrated;
  }

 private:
  [[nodiscard]] fs::path file(const std::string& name) const { return runs_.root() / (name + ".h5"); }

  [[nodiscard]] std::vector<fs::path> pending_folders() const {
    std::vector<fs::path> folders;
    for (Index member = 0; member < pending_; ++member)
      folders.push_back(models::run_folder(runs_.root(), runs_.told, member));
    return folders;
  }

  template <class Contents>
  void save(const std::string& name, const Contents& write) const {
    io::ResultWriter writer(job_.comm, io::ResultPlace(job_.comm, file(name), "", {}), "ask", job_.deck,
                            job_.seed);
    write(writer);
    writer.commit();
  }

  void save_state() const {
    save("state", [&](io::ResultWriter& writer) {
      write_state(writer, state_);
      write_log(writer, runs_.log);
    });
  }

  void save_progress() const {
    save("progress", [&](io::ResultWriter& writer) {
      writer.write_array<Index>("counts", Indices{runs_.told, runs_.asked, pending_});
      writer.write_text("result", result_.string());
      writer.write_text("settings", settings());
      writer.write_matrix("observed", study_.observations.values);
    });
  }

  [[nodiscard]] std::string settings() const { return fmt::format("{}\n{}", job_.seed, job_.deck.text()); }

  void load() {
    const io::Hdf5Reader progress = io::open_result(file("progress"), {"ask"});
    const Array was = read_matrix(progress, "observed").reshaped();
    const Array now = study_.observations.values;
    const bool same_data = was.size() == now.size() && (was == now || (was.isNaN() && now.isNaN())).all();
    if (!same_data || progress.text("settings") != settings()) {
      throw InputError("{} was started with {}; restore that, or move the folder away to start afresh",
                       runs_.root().string(), same_data ? "another deck or seed" : "other data");
    }
    const Indices counts = progress.read<Index>("counts");
    runs_.told = counts.at(0);
    runs_.asked = counts.at(1);
    pending_ = counts.at(2);
    result_ = progress.text("result");
    if (!exists(file("state"))) return;
    const io::Hdf5Reader saved = io::open_result(file("state"), {"ask"});
    state_ = read_state(job_.comm, saved);
    runs_.log = read_log(saved);
    // A call that was cut short may have saved its state but not its progress.
    runs_.told = std::max(runs_.told, runs_.log.batches);
  }

  const Job& job_;
  Study study_;
  models::DeferredRuns runs_;
  Fit fit_;
  kalman::State state_;
  Index pending_ = 0;
  fs::path result_;
};

}  // namespace

Calibrated ask(const Job& job) { return Campaign(job).advance(); }

Calibrated tell(const Job& job) {
  Campaign campaign(job);
  campaign.take_outputs();
  return campaign.advance();
}

}  // namespace ensift::tasks
