#pragma once

#include "encoding.hpp"

#include <ensift/tasks/job.hpp>

namespace ensift::tasks {

/// What a network is trained and judged on. Every rank holds all of it.
struct Dataset {
  Encoding encoding;
  std::unique_ptr<kalman::SampleSource> training;
  /// 0 for a pipe.
  Index training_count = 0;
  /// Either may be empty. Validation samples choose the step whose network is kept; test samples steer
  /// nothing.
  Samples validation;
  Samples test;
};

/// The folder or file with the training data, and the file with test data if there is one.
std::vector<std::filesystem::path> data_paths(const Job& job);

/// Collective. Reads and splits the data as the deck's table `data` says. `warnings` must outlive the result.
Dataset load_dataset(const Job& job, std::vector<std::string>& warnings);

}  // namespace ensift::tasks
