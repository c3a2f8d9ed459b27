#pragma once

#include "evidence.hpp"

namespace ensift::discovery {

/// Least squares on the rows of a form, each equation by itself.
class FormEstimator : public Estimator {
 public:
  /// `form` must outlive it. It takes one criterion for each equation.
  FormEstimator(const Form& form, std::vector<regression::Criterion> criteria)
      : form_(form), criteria_(std::move(criteria)) {}

  double fit(Model& model, const std::vector<Constraint>& constraints) override;
  std::vector<Evidence> evidence(const Model& model, const Rivals& rivals, Index groups) override;

 private:
  [[nodiscard]] double misfit(const Model& model) const;

  const Form& form_;
  std::vector<regression::Criterion> criteria_;
};

}  // namespace ensift::discovery
