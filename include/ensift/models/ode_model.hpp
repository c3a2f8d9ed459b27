#pragma once

#include <ensift/kalman/forward_model.hpp>
#include <ensift/models/ode_lanes.hpp>
#include <ensift/symbolic/program.hpp>

namespace ensift::models {

/// Experiments on an ODE whose constants are the parameters.
struct OdeExperiments {
  /// Each state's first value, in the constants and the `columns` of an experiment's first row.
  std::vector<symbolic::Expression> initial;
  /// What is measured, in the states, the constants and the `columns`.
  std::vector<symbolic::Expression> observed;
  /// The names of the table's columns: the system's time, its inputs, then any others.
  std::vector<std::string> columns;
  Matrix table;
  /// The rows of each experiment, in order of time.
  std::vector<Indices> rows;
  /// The time of the first values; by default each experiment's first.
  std::optional<double> start;
};

/// The outputs are the observed quantities, row by row of the table. Members are integrated in vector lanes.
class OdeModel : public kalman::ForwardModel {
 public:
  OdeModel(const OdeSystem& system, OdeExperiments experiments);

  [[nodiscard]] Index parameter_count() const override { return constants_; }
  [[nodiscard]] Index output_count() const override {
    return experiments_.table.rows() * observed_.outputs();
  }
  kalman::Ensemble evaluate(const kalman::Ensemble& members) override;

 private:
  void simulate(const Indices& rows, const MatrixView& constants, Eigen::Ref<Matrix> outputs);

  OdeExperiments experiments_;
  Index constants_;
  Index inputs_;
  OdeLanes lanes_;
  symbolic::Program initial_;
  symbolic::Program observed_;
};

}  // namespace ensift::models
