#pragma once

#include <ensift/models/folder_model.hpp>
#include <ensift/models/run_journal.hpp>

#include <limits>
#include <memory>

namespace ensift::models {

/// How a simulator is started. It runs in its folder, with its standard output and error in run.log there.
struct Launch {
  /// A line for /bin/sh, or if that is empty a program and its arguments. In both, {deck_dir}, {ensift_dir},
  /// {run_dir} and {cores} are replaced. Parameters reach the program through its files alone.
  std::string script{};
  std::vector<std::string> arguments{};
  std::filesystem::path deck_folder{};
  /// Seconds after which a run's process group is ended.
  double timeout = std::numeric_limits<double>::infinity();
  /// How often a run that failed is tried again.
  Index retries = 0;
  /// The cores that each run gets to itself. Zero leaves it the rank's.
  Index cores = 0;
  /// Whether the run sees the Slurm job, so that it can call srun.
  bool slurm = false;
  /// Whether the folders of good runs stay too.
  bool keep = false;
};

class Launcher;

/// Any program as a model. Ranks take the members from a shared queue, one run a rank at a time.
class ExternalProgram : public FolderModel {
 public:
  /// Collective.
  ExternalProgram(const parallel::Communicator& comm, RunFiles files, std::filesystem::path root,
                  Launch launch);
  ~ExternalProgram() override;

  /// After a request to stop, it ends the runs under way and throws `parallel::Interrupted`.
  kalman::Ensemble evaluate(const kalman::Ensemble& members) override;

  /// If set, a folder in which finished runs are noted, and from which they are taken instead of being
  /// repeated.
  std::filesystem::path journal;

 private:
  /// Collective. Runs `chosen` members, and sets the statuses of those that this rank ran.
  void run_all(const parallel::Communicator& comm, const Indices& chosen, const RunJournal& finished,
               std::vector<int>& statuses);
  [[nodiscard]] RunJournal::Outcome outcome_of(Index member, int status) const;

  Launch launch_;
  std::unique_ptr<Launcher> launcher_;
};

}  // namespace ensift::models
