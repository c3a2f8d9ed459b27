#pragma once

#include <ensift/core/dense.hpp>

#include <filesystem>
#include <optional>
#include <string>

namespace ensift::models {

/// The runs that have finished since the last checkpoint, two small files each, so that a resumed job need
/// not repeat them. Nothing here is collective.
class RunJournal {
 public:
  struct Outcome {
    /// As `Launcher::run` gives it.
    int status = 0;
    /// Empty for a good run.
    std::string fault{};
    Vector outputs{};
  };

  /// For one attempt at one batch. With an empty `folder` it remembers nothing.
  RunJournal(std::filesystem::path folder, Index batch, Index attempt)
      : folder_(std::move(folder)), batch_(batch), attempt_(attempt) {}

  /// The member's outcome, if it was run with these parameters. Otherwise notes that it is about to be.
  [[nodiscard]] std::optional<Outcome> recall_or_open(Index member, const VectorView& parameters,
                                                      Index output_count) const;
  /// Any rank may record what the member's owner has opened.
  void record(Index member, const Outcome& outcome) const;

  /// So that a model which has been repaired gets another try. Returns whether any good run is left.
  static bool forget_failures(const std::filesystem::path& folder);

 private:
  [[nodiscard]] std::filesystem::path file(Index member, const char* extension) const;

  std::filesystem::path folder_;
  Index batch_;
  Index attempt_;
};

}  // namespace ensift::models
