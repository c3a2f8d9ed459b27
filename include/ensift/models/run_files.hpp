#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/kalman/parameters.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace ensift::models {

/// A file that every run's folder gets, with each {{name}} in it replaced by that parameter's value.
struct Template {
  /// Relative to the run's folder.
  std::filesystem::path name;
  std::string text;
};

/// The files through which a simulator gets its parameters and returns its outputs. Nothing is collective.
struct RunFiles {
  std::vector<kalman::Parameter> parameters;
  Index outputs = 0;
  /// The outputs that were observed. A run may write these alone.
  Indices observed{};
  /// Whether the parameters go to parameters.h5 instead of parameters.json.
  bool hdf5 = false;
  std::vector<Template> templates{};
  /// Files and folders that are copied as they are.
  std::vector<std::filesystem::path> copies{};

  /// Makes `folder` afresh, with a run's inputs.
  void write(const std::filesystem::path& folder, const VectorView& values) const;
  /// The numbers in outputs.txt or outputs.h5. An Error says why there are none.
  [[nodiscard]] Vector read(const std::filesystem::path& folder) const;
};

/// Where a member of the `batch`-th ensemble runs, under `root`. Both count from 0.
std::filesystem::path batch_folder(const std::filesystem::path& root, Index batch);
std::filesystem::path run_folder(const std::filesystem::path& root, Index batch, Index member);

}  // namespace ensift::models
