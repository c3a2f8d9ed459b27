#include "by_parts.hpp"

#include <ensift/symbolic/algebra.hpp>
#include <ensift/symbolic/partial.hpp>

#include "axis_weights.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace ensift::discovery {
namespace {

using symbolic::Expression;
using symbolic::Partial;
using Names = std::vector<std::string>;

/// The derivative of the highest order in `formula`; one with no axes if there is none.
Partial highest_partial(const Expression& formula, const Names& fields) {
  Partial highest;
  for (const std::string& name : symbolic::symbols_of(formula)) {
    const std::optional<Partial> partial = Partial::named(name, fields);
    if (partial && partial->axes.size() > highest.axes.size()) highest = *partial;
  }
  return highest;
}

/// term = (inside)_axis - rest
struct Step {
  char axis;
  Expression inside;
  Expression rest;
};

/// h g^n g_a = (h g^(n+1))_a / (n + 1) - h_a g^(n+1) / (n + 1), if that lowers the highest order.
std::optional<Step> lowered(const Expression& term, const Names& fields) {
  const Partial top = highest_partial(term, fields);
  for (std::size_t i = 0; i < top.axes.size(); ++i) {
    const Expression g = Partial{top.field, std::string(top.axes).erase(i, 1)}.symbol();
    double n = 0;
    for (const Expression& factor : symbolic::factors_of(term)) {
      const auto [base, exponent] = symbolic::split_power(factor);
      if (base == g && exponent.is(Expression::Kind::number)) n = exponent.value();
    }
    const Expression h = term / (top.symbol() * pow(g, n));
    const Expression slope = symbolic::along(h, top.axes.substr(i, 1), fields);
    if (n == -1 || highest_partial(slope, fields).axes.size() >= top.axes.size()) continue;
    const Expression primitive = pow(g, n + 1) / (n + 1);
    return Step{top.axes[i], h * primitive, slope * primitive};
  }
  return std::nullopt;
}

}  // namespace

Divergence by_parts(const Expression& term, const Names& fields) {
  struct Sum {
    double value = 0;
    double size = 0;
  };
  std::map<std::pair<std::string, Expression>, Sum> pieces;
  std::vector<std::pair<std::string, Expression>> open{{"", term}};
  while (!open.empty()) {
    const auto [outside, formula] = open.back();
    open.pop_back();
    for (const auto& [weight, plain] : symbolic::plain_terms(formula)) {
      const std::optional<Step> step = lowered(plain, fields);
      if (step && std::ranges::count(outside, step->axis) < highest_derivative) {
        std::string further = outside + step->axis;
        std::ranges::sort(further);
        open.emplace_back(further, weight * step->inside);
        open.emplace_back(outside, -weight * step->rest);
      } else {
        Sum& sum = pieces[{outside, plain}];
        sum.value += weight;
        sum.size += std::abs(weight);
      }
    }
  }
  Divergence result;
  for (const auto& [key, sum] : pieces) {
    const bool cancels = std::abs(sum.value) <= 1e-12 * sum.size;
    if (!cancels) result[key.first] = result[key.first] + sum.value * key.second;
  }
  return result;
}

Expression without_noise_bias(const Expression& formula, const std::map<std::string, double>& variances) {
  std::vector<Expression> parts;
  for (auto [weight, term] : symbolic::plain_terms(formula)) {
    if (symbolic::monomial_degree(term)) {
      for (const std::string& name : symbolic::symbols_of(term)) {
        if (!variances.contains(name)) continue;
        // The mean over the noise is exp(variance/2 d^2/du^2) f, and this series is its inverse.
        Expression next = term;
        for (int k = 1; next != 0; ++k) {
          next = symbolic::expand(-variances.at(name) / (2 * k) *
                                  symbolic::derivative(symbolic::derivative(next, name), name));
          term = term + next;
        }
      }
    }
    parts.push_back(weight * term);
  }
  return symbolic::expand(Expression::sum(parts));
}

}  // namespace ensift::discovery
