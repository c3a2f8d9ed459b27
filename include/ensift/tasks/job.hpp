#pragma once

#include <ensift/io/deck.hpp>
#include <ensift/parallel/communicator.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ensift::tasks {

/// What every task is given.
struct Job {
  parallel::Communicator comm;
  io::Deck deck;
  /// The files named beside the deck, or in its place: data, earlier results.
  std::vector<std::filesystem::path> files;
  std::optional<std::filesystem::path> output;
  std::uint64_t seed = 0;
  /// Whether to go on from the checkpoint of `output`. A signal ends a long task with `Stopped`.
  bool resume = false;
  /// Whether a long task ends with `DryRun` once it has checked its input.
  bool dry_run = false;
};

/// What every task returns, besides findings of its own.
struct Outcome {
  std::filesystem::path result_file;
  std::vector<std::string> warnings;
};

}  // namespace ensift::tasks
