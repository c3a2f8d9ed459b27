#pragma once

#include <ensift/core/progress.hpp>
#include <ensift/io/result.hpp>
#include <ensift/parallel/signals.hpp>
#include <ensift/tasks/job.hpp>

namespace ensift::tasks {

/// `keys`, and those of the table `checkpoint`.
std::vector<std::string> with_checkpoint_keys(std::vector<std::string> keys);

/// A long job's files: its result's place and the checkpoint beside it. While it lives, signals ask for a
/// checkpoint instead of ending the process. Every call is collective.
class Checkpoints {
 public:
  using Path = std::filesystem::path;
  using Contents = std::function<void(io::ResultWriter&)>;

  /// Borrows `job`; `stem` and `inputs` are as for `io::ResultPlace`. Refuses to resume a checkpoint of
  /// another deck, seed or data. A job that reads a pipe has no checkpoints.
  Checkpoints(const Job& job, std::string_view command, std::string stem, const std::vector<Path>& inputs);

  /// The checkpoint to go on from, if there is one. It is given out once.
  std::optional<io::Hdf5Reader> take_saved();

  /// Marks a point that the work can go on from. Saves if the interval has passed; after a signal, saves and
  /// throws `Stopped`.
  void offer(const Contents& contents);
  void save(const Contents& contents);
  /// Throws `Stopped`, for work whose last checkpoint must do.
  [[noreturn]] void stop() const;
  /// For work that reached a limit: leaves a checkpoint, if the job has any, from which it can be extended.
  void keep(const Contents& contents);

  /// For files that complete the last checkpoint, which must exist. Each new checkpoint empties it.
  [[nodiscard]] Path journal() const;
  /// Forgets the journal, and the checkpoint too if `all`. Not collective.
  void discard(bool all) const;

  [[nodiscard]] double interval() const { return interval_; }
  [[nodiscard]] const io::ResultPlace& result_place() const { return place_; }
  /// Once the result is written: removes a checkpoint that is not kept.
  void finish() const;

 private:
  [[nodiscard]] Path file() const;
  void check_same_job(const io::Hdf5Reader& saved);
  const std::vector<std::string>& checksums();

  const Job& job_;
  std::string command_;
  std::string stem_;
  std::vector<Path> data_;
  /// When the data were last changed, as of the start: they are summed only once a checkpoint needs it.
  std::vector<std::filesystem::file_time_type> data_times_;
  std::vector<std::string> checksums_;
  io::ResultPlace place_;
  /// Without `Job::output`, the first checkpoint settles it.
  std::optional<Path> result_;
  double interval_;
  Stopwatch since_saved_;
  bool wanted_;
  bool kept_ = false;
  std::optional<io::Hdf5Reader> saved_;
  std::optional<parallel::StopSignals> signals_;
};

}  // namespace ensift::tasks
