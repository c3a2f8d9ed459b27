#pragma once

#include <ensift/kalman/forward_model.hpp>
#include <ensift/symbolic/program.hpp>

namespace ensift::models {

/// Formulas in the columns of a table and in the parameters. The outputs are their values, row by row.
class FormulaModel : public kalman::MemberwiseModel {
 public:
  FormulaModel(const std::vector<symbolic::Expression>& formulas, const std::vector<std::string>& columns,
               Matrix table, const std::vector<std::string>& parameters)
      : program_(formulas, columns, parameters),
        table_(std::move(table)),
        parameters_(std::ssize(parameters)) {}

  [[nodiscard]] Index parameter_count() const override { return parameters_; }
  [[nodiscard]] Index output_count() const override { return table_.rows() * program_.outputs(); }
  Vector apply(const VectorView& parameters) override {
    return program_(table_, {parameters.data(), parameters.data() + parameters.size()})
        .transpose()
        .reshaped();
  }

 private:
  symbolic::Program program_;
  Matrix table_;
  Index parameters_;
};

}  // namespace ensift::models
