#pragma once

#include <ensift/core/index.hpp>
#include <ensift/symbolic/expression.hpp>

#include <limits>
#include <string>
#include <vector>

namespace ensift::discovery {

using symbolic::Expression;

/// A number inside a term that is fitted, such as K in x/(K + x).
struct Constant {
  /// Its symbol in the term's shape. Names that start with `#` are the term's own; any other is the user's,
  /// and has one value in all terms.
  std::string name;
  double value = 0;
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
  /// Values that it takes if the data cannot tell it from them.
  std::vector<double> plain = {};
  double standard_error = 0;

  /// Adds `change`, but goes no more than most of the way to a bound.
  void move(double change);
};

/// A candidate for a right-hand side.
struct Term {
  Expression shape;
  /// Minus twice the logarithm of its prior odds: plainer terms cost less.
  double cost = 0;
  std::vector<Constant> constants = {};

  /// The shape with its constants' values in place.
  [[nodiscard]] Expression formula() const;
  /// The derivative of the formula by one of its constants.
  [[nodiscard]] Expression slope(Index constant) const;
};

/// How many monomials there are up to `degree`.
double monomial_count(Index variables, int degree);
/// The cost of a monomial: twice the logarithm of how many are at least as plain, plus its degree.
double monomial_cost(Index variables, int degree);
/// The monomials of exactly `degree`, in an order that does not depend on that of `variables`.
std::vector<Term> monomial_terms(std::vector<std::string> variables, int degree);

struct FittedTerm {
  Term term;
  double weight = 0;
  double standard_error = 0;
  /// The share of resampled data sets in which the term is selected.
  double inclusion = 1;
};

struct Equation {
  /// The state or field whose rate this is.
  std::string state;
  /// The part that the user stated, coefficients and all.
  Expression given = 0;
  std::vector<FittedTerm> terms = {};

  /// The right-hand side, multiplied out.
  [[nodiscard]] Expression rate() const;
  [[nodiscard]] bool is_polynomial() const;
  /// Weights and inner constants.
  [[nodiscard]] Index parameter_count() const;
  /// The shapes of the terms, sorted: equal for two fits of the same structure.
  [[nodiscard]] std::vector<Expression> structure() const;
};

using Model = std::vector<Equation>;

std::vector<Expression> rates_of(const Model& model);

}  // namespace ensift::discovery
