#pragma once

#include "inversion.hpp"

namespace ensift::kalman {

/// The user's model as a map from theta to whitened residuals. Fixed parameters and outputs that were not
/// observed are left out.
class StandardForm : public ForwardModel {
 public:
  /// Borrows `model`. Refuses parameters or observations that do not suit it.
  StandardForm(ForwardModel& model, std::vector<Parameter> parameters, Observations observations);

  [[nodiscard]] Index parameter_count() const override { return std::ssize(free_); }
  [[nodiscard]] Index output_count() const override { return std::ssize(observed_); }
  Ensemble evaluate(const Ensemble& members) override;

  /// The problem that methods see. It borrows this object.
  Inversion inversion(const parallel::Communicator& comm, const CalibrationSettings& settings);

  /// Of entry `i` of theta.
  [[nodiscard]] const Belief& belief(Index i) const { return *beliefs_[free_[i]]; }
  [[nodiscard]] Index position(Index i) const { return free_[i]; }
  [[nodiscard]] std::string name(Index i) const;

  /// All parameters in the user's units.
  [[nodiscard]] Vector values(const VectorView& theta) const;
  [[nodiscard]] Ensemble values(const Ensemble& members) const;

  /// The model's outputs for a whitened residual.
  [[nodiscard]] Vector outputs(const Vector& residual) const;
  /// A whitened sd for each residual, as one for each output. Empty if the noise is correlated.
  [[nodiscard]] Vector output_deviations(const Vector& sd) const;
  /// A whitened sd for each residual, as one for each noise group.
  [[nodiscard]] Vector group_deviations(const Vector& sd) const;

 private:
  void read_noise(const Observations& observations);
  [[nodiscard]] Matrix whitened(Matrix differences) const;
  [[nodiscard]] Vector scattered(const Vector& observed) const;

  ForwardModel& model_;
  std::vector<Parameter> parameters_;
  std::vector<const Belief*> beliefs_;
  Indices free_;
  Indices observed_;
  Vector data_;
  /// The noise's sd; if that is to be estimated, the spread of each group's data stands in for it.
  Vector unit_;
  /// The Cholesky factor of the noise's correlations, if there are any.
  Matrix correlation_root_;
  Indices groups_;
};

}  // namespace ensift::kalman
