#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/tasks/job.hpp>
#include <ensift/tasks/score.hpp>

namespace ensift::tasks {

struct Prediction : Outcome {
  std::vector<std::string> targets;
  /// Empty unless the network classifies.
  std::vector<std::string> classes;
  /// A row for each row of the data: the classes' probabilities, or the targets in their own units. For a
  /// series, row i is the forecast of row i from those before it, and NaN where there are too few.
  Matrix values;
  /// The most probable class of each row.
  Indices labels;
  /// For a series: the rows that follow its end.
  Matrix forecast;
  /// If the data hold the targets too.
  std::optional<Score> score;
};

/// Collective. Applies the network in `job.files[0]` to the data in `job.files[1]`.
Prediction predict(const Job& job);

}  // namespace ensift::tasks
