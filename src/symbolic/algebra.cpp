#include <ensift/symbolic/algebra.hpp>

#include <ensift/core/errors.hpp>
#include <ensift/symbolic/functions.hpp>
#include <ensift/symbolic/text.hpp>

#include <cmath>

namespace ensift::symbolic {
namespace {

using Kind = Expression::Kind;

constexpr std::size_t most_expanded_terms = 100000;

void collect_symbols(const Expression& expression, std::set<std::string>& names) {
  if (expression.is(Kind::symbol)) names.insert(expression.name());
  for (const Expression& operand : expression.operands()) collect_symbols(operand, names);
}

/// The exponent as an int if it is whole and positive, else 0.
int whole_power(const Expression& exponent) {
  const double value = exponent.value();
  return exponent.is(Kind::number) && value >= 1 && value <= 1000 && value == std::round(value)
             ? static_cast<int>(value)
             : 0;
}

/// The derivative of an operation by its operand `position`.
Expression partial(const Expression& operation, std::size_t position) {
  std::vector<Expression> operands = operation.operands();
  if (operation.is(Kind::sum)) return 1;
  if (operation.is(Kind::product)) {
    operands[position] = 1;
    return Expression::product(operands);
  }
  if (operation.is(Kind::power)) {
    return position == 0 ? operands[1] * pow(operands[0], operands[1] - 1)
                         : operation * Expression::call("log", {operands[0]});
  }
  const Function& function = *find_function(operation.name());
  return substitute(parse(position == 0 ? function.by_a : function.by_b),
                    {{"a", operands.front()}, {"b", operands.back()}});
}

Expression multiply_out(const Expression& a, const Expression& b) {
  const std::vector<Expression> lefts = terms_of(a);
  const std::vector<Expression> rights = terms_of(b);
  if (lefts.size() * rights.size() > most_expanded_terms) {
    throw InputError("a formula expands to more than {} terms", most_expanded_terms);
  }
  std::vector<Expression> terms;
  for (const Expression& left : lefts) {
    for (const Expression& right : rights) terms.push_back(left * right);
  }
  return Expression::sum(terms);
}

void append_monomials(const std::vector<Expression>& variables, std::size_t first, int degree,
                      const Expression& head, std::vector<Expression>& all) {
  if (degree == 0) all.push_back(head);
  for (std::size_t i = first; degree > 0 && i < variables.size(); ++i) {
    append_monomials(variables, i, degree - 1, head * variables[i], all);
  }
}

}  // namespace

std::set<std::string> symbols_of(const Expression& expression) {
  std::set<std::string> names;
  collect_symbols(expression, names);
  return names;
}

Expression substitute(const Expression& expression, const std::map<std::string, Expression>& values) {
  if (expression.is(Kind::symbol)) {
    const auto found = values.find(expression.name());
    return found == values.end() ? expression : found->second;
  }
  std::vector<Expression> operands;
  for (const Expression& operand : expression.operands()) operands.push_back(substitute(operand, values));
  return expression.with_operands(std::move(operands));
}

Expression derivative(const Expression& expression, const std::string& by) {
  if (expression.is(Kind::symbol)) return expression.name() == by ? 1 : 0;
  // The chain rule, over the operands.
  std::vector<Expression> terms;
  for (std::size_t i = 0; i < expression.operands().size(); ++i) {
    const Expression inner = derivative(expression.operands()[i], by);
    if (inner != 0) terms.push_back(partial(expression, i) * inner);
  }
  return Expression::sum(terms);
}

Expression expand(const Expression& expression) {
  if (expression.is(Kind::sum)) {
    std::vector<Expression> terms;
    for (const Expression& term : expression.operands()) terms.push_back(expand(term));
    return Expression::sum(terms);
  }
  Expression expanded = 1;
  for (const Expression& factor : factors_of(expression)) {
    const auto [base, exponent] = split_power(factor);
    const int times = base.is(Kind::sum) ? whole_power(exponent) : 0;
    if (times == 0) expanded = multiply_out(expanded, factor);
    for (int i = 0; i < times; ++i) expanded = multiply_out(expanded, expand(base));
  }
  return expanded;
}

std::vector<Weighted> plain_terms(const Expression& expression) {
  std::vector<Weighted> terms;
  for (const Expression& term : terms_of(expand(expression))) {
    if (term != 0) terms.push_back(split_weight(term));
  }
  return terms;
}

std::optional<int> monomial_degree(const Expression& term) {
  if (term.is(Kind::number)) return 0;
  int degree = 0;
  for (const Expression& factor : factors_of(term)) {
    const auto [base, exponent] = split_power(factor);
    if (!base.is(Kind::symbol) || whole_power(exponent) == 0) return std::nullopt;
    degree += whole_power(exponent);
  }
  return degree;
}

std::vector<Expression> monomials(const std::vector<std::string>& variables, int degree) {
  std::vector<Expression> symbols;
  symbols.reserve(variables.size());
  for (const std::string& name : variables) symbols.push_back(Expression::symbol(name));
  std::vector<Expression> all;
  append_monomials(symbols, 0, degree, 1, all);
  return all;
}

}  // namespace ensift::symbolic
