#pragma once

#include <ensift/core/index.hpp>

#include <optional>
#include <string>

namespace ensift::tasks {

/// How well a network does on some samples.
struct Score {
  Index samples = 0;
  /// The mean of the loss that it was trained on, with numeric targets standardised.
  double loss = 0;
  /// For classes: the share that are right.
  std::optional<double> accuracy{};
  /// For numbers: in the data's units, over all targets.
  std::optional<double> rmse{};

  /// "accuracy 98.10%" or "RMSE 2.25".
  [[nodiscard]] std::string text() const;
};

}  // namespace ensift::tasks
