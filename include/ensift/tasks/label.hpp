#pragma once

#include <ensift/tasks/job.hpp>

namespace ensift::tasks {

struct Labelling : Outcome {
  /// The distinct labels as the file spells them, sorted.
  std::vector<std::string> classes;
  /// For each row: its position in `classes`, the probability that this is right, and whether it was given.
  Indices labels;
  std::vector<double> confidence;
  std::vector<bool> known;
  double length_scale = 0;
  /// With `data.known`: the share of the labels that it hid which were found again.
  std::optional<double> accuracy;
};

/// Collective. Fills the empty cells of one column of a table, from the rows that resemble theirs.
Labelling label(const Job& job);

}  // namespace ensift::tasks
