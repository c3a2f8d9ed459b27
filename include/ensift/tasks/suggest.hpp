#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/tasks/job.hpp>

namespace ensift::tasks {

struct Suggestions : Outcome {
  std::vector<std::string> states;
  /// A row for each candidate, the best first.
  Matrix starts;
  /// What an experiment from each is expected to teach, in bits.
  Vector information;
  double duration = 0;
  /// How many of them the user asked to see.
  Index shown = 0;
};

/// Collective. Ranks starting states for the next experiment on the model in the first of `job.files`.
Suggestions suggest(const Job& job);

}  // namespace ensift::tasks
