#include <ensift/discovery/model.hpp>

#include <ensift/symbolic/algebra.hpp>

#include <algorithm>
#include <cmath>

namespace ensift::discovery {
namespace {

Expression with_values(const Expression& shape, const std::vector<Constant>& constants) {
  if (constants.empty()) return shape;
  std::map<std::string, Expression> values;
  for (const Constant& constant : constants) values[constant.name] = constant.value;
  return symbolic::substitute(shape, values);
}

}  // namespace

void Constant::move(double change) {
  constexpr double reach = 0.8;
  value += std::clamp(change, reach * (lower - value), reach * (upper - value));
}

Expression Term::formula() const { return with_values(shape, constants); }

Expression Term::slope(Index constant) const {
  return with_values(symbolic::derivative(shape, constants[constant].name), constants);
}

double monomial_count(Index variables, int degree) {
  double count = 1;
  for (int d = 1; d <= degree; ++d) count *= static_cast<double>(variables + d) / d;
  return count;
}

double monomial_cost(Index variables, int degree) {
  // A constant is no likelier than a linear term.
  return 2 * std::log(monomial_count(variables, std::max(degree, 1))) + degree;
}

std::vector<Term> monomial_terms(std::vector<std::string> variables, int degree) {
  std::sort(variables.begin(), variables.end());
  const std::vector<Expression> monomials = symbolic::monomials(variables, degree);
  std::vector<Term> terms;
  terms.reserve(monomials.size());
  for (const Expression& monomial : monomials) {
    // Between models that fit exactly alike the order of names decides, so that rounding does not.
    const double tie_break = 0.01 * static_cast<double>(terms.size()) / static_cast<double>(monomials.size());
    terms.push_back({monomial, monomial_cost(std::ssize(variables), degree) + tie_break});
  }
  return terms;
}

Expression Equation::rate() const {
  std::vector<Expression> parts = {given};
  for (const FittedTerm& fitted : terms) parts.push_back(fitted.weight * fitted.term.formula());
  return symbolic::expand(Expression::sum(parts));
}

bool Equation::is_polynomial() const {
  return std::ranges::all_of(terms, [](const FittedTerm& fitted) {
    return symbolic::monomial_degree(fitted.term.shape).has_value();
  });
}

Index Equation::parameter_count() const {
  Index count = 0;
  for (const FittedTerm& fitted : terms) count += 1 + std::ssize(fitted.term.constants);
  return count;
}

std::vector<Expression> Equation::structure() const {
  std::vector<Expression> shapes;
  shapes.reserve(terms.size());
  for (const FittedTerm& fitted : terms) shapes.push_back(fitted.term.shape);
  std::sort(shapes.begin(), shapes.end());
  return shapes;
}

std::vector<Expression> rates_of(const Model& model) {
  std::vector<Expression> rates;
  rates.reserve(model.size());
  for (const Equation& equation : model) rates.push_back(equation.rate());
  return rates;
}

}  // namespace ensift::discovery
