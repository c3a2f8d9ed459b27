#pragma once

#include <ensift/core/random.hpp>
#include <ensift/kalman/sample_loss.hpp>
#include <ensift/parallel/communicator.hpp>

namespace ensift::kalman {

/// A batch picked from a larger pool, as observations with unit noise of the mean model's outputs.
class WeightedBatch {
 public:
  /// Picks `count` of the pool's samples, each with a chance in proportion to the size of its residual, and
  /// weighs it by the inverse of that chance, so that the batch stands for the pool without bias.
  WeightedBatch(SampleLoss loss, const Matrix& pool_outputs, const Matrix& pool_targets, Index count,
                const RandomStream& stream);

  /// Their places in the pool.
  [[nodiscard]] const Indices& samples() const { return samples_; }
  /// G(mean), sample after sample.
  [[nodiscard]] const Vector& outputs() const { return outputs_; }
  /// Gamma^-1/2 (y - G(mean)).
  [[nodiscard]] const Vector& residual() const { return residual_; }
  /// Multiplies a change of the outputs by Gamma^-1/2.
  void whiten(Eigen::Ref<Vector> change) const;

 private:
  Index width_;
  Indices samples_;
  Vector outputs_;
  Vector residual_;
  /// Gamma^-1/2 = diag(roots_) (I - 1 shares_') for each sample; shares_ is empty for the squared loss.
  Vector roots_;
  Vector shares_;
};

/// Collective. This rank's entries of c = Y' (YY' + damping I)^-1 r, given its columns of Y. Nothing if the
/// system is not finite.
std::optional<Vector> kalman_coefficients(const parallel::Communicator& comm, const Matrix& local_responses,
                                          const Vector& residual, double damping);

}  // namespace ensift::kalman
