#include <ensift/kalman/sample_loss.hpp>

#include <cmath>

namespace ensift::kalman {

Matrix expected_targets(SampleLoss loss, const MatrixView& outputs) {
  if (loss == SampleLoss::squared) return outputs;
  Matrix shares = outputs;
  for (auto sample : shares.colwise()) sample.array() -= sample.maxCoeff();
  shares = shares.array().exp();
  for (auto sample : shares.colwise()) sample /= sample.sum();
  return shares;
}

double total_loss(SampleLoss loss, const MatrixView& outputs, const MatrixView& targets) {
  if (loss == SampleLoss::squared) return (outputs - targets).squaredNorm() / 2;
  double total = 0;
  for (Index i = 0; i < outputs.cols(); ++i) {
    const auto shifted = outputs.col(i).array() - outputs.col(i).maxCoeff();
    total += std::log(shifted.exp().sum()) - (targets.col(i).array() * shifted).sum();
  }
  return total;
}

}  // namespace ensift::kalman
