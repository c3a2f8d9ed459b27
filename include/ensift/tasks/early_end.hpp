#pragma once

#include <ensift/core/index.hpp>

#include <filesystem>
#include <stdexcept>
#include <string>

// The two ways in which a task ends without a result and without a fault. Every rank throws them together.
namespace ensift::tasks {

/// A signal stopped the run, and its checkpoint is written.
struct Stopped : std::runtime_error {
  /// EX_TEMPFAIL of sysexits.h.
  static constexpr int exit_status = 75;

  Stopped(std::filesystem::path checkpoint_file, std::filesystem::path result_file)
      : std::runtime_error("stopped by a signal"),
        checkpoint(std::move(checkpoint_file)),
        result(std::move(result_file)) {}

  std::filesystem::path checkpoint;
  /// What `Job::output` must be to resume.
  std::filesystem::path result;
};

/// What a job will take.
struct Plan {
  /// What was read, and what is to be found.
  std::string problem;
  /// What is dealt out to the ranks, and how many there are.
  std::string items;
  Index count = 0;
  /// An estimate of the memory that a rank needs besides what it holds already.
  double bytes = 0;
  /// The entries of the largest PETSc vector.
  double vector_entries = 0;
  /// How to make the job smaller.
  std::string remedy;
};

/// Deck and data are sound, and `Job::dry_run` asked for no more than that.
struct DryRun : std::runtime_error {
  DryRun(Plan checked, double needed, double available)
      : std::runtime_error("a dry run"),
        plan(std::move(checked)),
        rank_bytes(needed),
        bytes_at_hand(available) {}

  Plan plan;
  /// For one rank, in all.
  double rank_bytes;
  double bytes_at_hand;
};

}  // namespace ensift::tasks
