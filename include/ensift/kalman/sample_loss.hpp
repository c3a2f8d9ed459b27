#pragma once

#include <ensift/core/dense.hpp>

// Outputs z and targets y have one column for each sample.
namespace ensift::kalman {

enum class SampleLoss {
  /// |z - y|^2 / 2
  squared,
  /// -<y, log softmax(z)>
  cross_entropy,
};

/// What the outputs say that the targets are: z itself, or softmax(z). Either loss has the derivative
/// `expected_targets - y`.
Matrix expected_targets(SampleLoss loss, const MatrixView& outputs);

/// The sum over the samples.
double total_loss(SampleLoss loss, const MatrixView& outputs, const MatrixView& targets);

}  // namespace ensift::kalman
