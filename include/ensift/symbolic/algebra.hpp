#pragma once

#include <ensift/symbolic/expression.hpp>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ensift::symbolic {

std::set<std::string> symbols_of(const Expression& expression);

/// Replaces the named symbols, all at once.
Expression substitute(const Expression& expression, const std::map<std::string, Expression>& values);

Expression derivative(const Expression& expression, const std::string& by);

/// Multiplies out products and whole positive powers of sums. Denominators and the arguments of functions
/// stay as they are.
Expression expand(const Expression& expression);

/// The plain terms of `expression`, after expansion, with their weights.
std::vector<Weighted> plain_terms(const Expression& expression);

/// The total degree of a product of whole positive powers of symbols; nothing for any other term.
std::optional<int> monomial_degree(const Expression& term);

/// All monomials of exactly `degree` in the named variables.
std::vector<Expression> monomials(const std::vector<std::string>& variables, int degree);

}  // namespace ensift::symbolic
