#pragma once

#include <ensift/discovery/discover.hpp>
#include <ensift/tasks/job.hpp>

namespace ensift::tasks {

/// Where the last record goes next. Each matrix has a row for each time and a column for each state.
struct Forecast {
  Vector times;
  /// The median, and the band that holds 95% of the ensemble.
  Matrix median;
  Matrix lower;
  Matrix upper;
};

struct Refined : Outcome {
  discovery::Discovery discovery;
  /// A 95% interval reaches this many standard errors to each side.
  double interval_factor = 0;
  /// Terms that the data do not support, as "state': term".
  std::vector<std::string> dropped;
  Forecast forecast;
  /// Pieces of trajectory integrated.
  Index evaluations = 0;
};

/// Collective. Fits the model in the first of `job.files` to the records in the others, or to its own.
Refined refine(const Job& job);

}  // namespace ensift::tasks
