#pragma once

#include <ensift/kalman/forward_model.hpp>
#include <ensift/models/run_files.hpp>

namespace ensift::models {

/// What a model that runs in folders remembers. It is the same on every rank, and belongs in a checkpoint.
struct RunLog {
  /// Ensembles evaluated so far.
  Index batches = 0;
  Index timeouts = 0;
  /// The folder and the cause.
  std::string first_failure{};
};

/// A model each of whose runs has a folder, on a file system that all ranks share.
class FolderModel : public kalman::ForwardModel {
 public:
  FolderModel(RunFiles files, std::filesystem::path root)
      : files_(std::move(files)), root_(std::move(root)) {}

  [[nodiscard]] Index parameter_count() const final { return kalman::entry_count(files_.parameters); }
  [[nodiscard]] Index output_count() const final { return files_.outputs; }

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  /// Of the ensemble that is next, or is being evaluated.
  [[nodiscard]] std::filesystem::path folder(Index member) const {
    return run_folder(root_, log.batches, member);
  }

  RunLog log;

 protected:
  /// Collective. Writes the inputs of the `chosen` members.
  void write_members(const kalman::Ensemble& members, const Indices& chosen) const;
  /// Reads a member's outputs, or makes them NaN. Returns what is wrong with the run; empty if nothing is.
  std::string read_member(Index member, Eigen::Ref<Vector> outputs) const;
  /// Collective. Ends a batch, given what is wrong with each of this rank's members.
  void finish_batch(const kalman::Ensemble& members, const std::vector<std::string>& faults);

 private:
  RunFiles files_;
  std::filesystem::path root_;
};

/// Thrown by `DeferredRuns` on every rank.
struct RunsPending : std::exception {
  explicit RunsPending(Index count) : members(count) {}
  Index members;
};

/// Leaves the runs to the user. The first `told` ensembles have their outputs in their folders; the next one
/// is written there, unless it is there already, and ends the solve with RunsPending.
class DeferredRuns : public FolderModel {
 public:
  using FolderModel::FolderModel;

  kalman::Ensemble evaluate(const kalman::Ensemble& members) override;

  Index told = 0;
  /// Ensembles that have been written.
  Index asked = 0;
};

}  // namespace ensift::models
