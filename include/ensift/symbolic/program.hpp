#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/symbolic/expression.hpp>

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace ensift::symbolic {

/// Formulas compiled for evaluation at many points at once, with the points in vector lanes. Parts that
/// the formulas share are computed once. Cheap to copy; copies share their scratch space, so one thread only.
class Program {
 public:
  /// Every symbol must be one of `inputs`, which vary from point to point, or of `parameters`, which do
  /// not. Any other is an InputError that gives the nearest name.
  Program(const std::vector<Expression>& formulas, const std::vector<std::string>& inputs,
          const std::vector<std::string>& parameters = {});

  [[nodiscard]] Index outputs() const;

  /// `points` has a row for each point and a column for each input; `values` gets a column for each
  /// formula, and must not overlap `points`. Outside a function's domain the value is NaN.
  void evaluate(const MatrixView& points, Eigen::Ref<Matrix> values,
                std::span<const double> parameters = {}) const;
  [[nodiscard]] Matrix operator()(const MatrixView& points, std::span<const double> parameters = {}) const;

 private:
  struct Code;
  std::shared_ptr<Code> code_;
};

}  // namespace ensift::symbolic
