#include "methods/families.hpp"

#include <ensift/symbolic/algebra.hpp>

#include <array>

namespace ensift::discovery {
namespace {

using Functions = std::vector<Expression>;

/// p_{k+1} = a_k s p_k - b_k p_{k-1}
template <class Recurrence>
Functions polynomial(const Expression& s, int order, const Recurrence& coefficients) {
  Expression previous = 1;
  Expression current = s;
  for (int k = 1; k < order; ++k) {
    const auto [a, b] = coefficients(k);
    previous = std::exchange(current, a * s * current - b * previous);
  }
  return {current};
}

Expression on_unit_interval(const Expression& x, const Extent& extent) {
  return (2 * x - (extent.high + extent.low)) / (extent.high - extent.low);
}

Functions legendre(const Expression& x, const Extent& extent, int order) {
  return polynomial(on_unit_interval(x, extent), order,
                    [](double k) { return std::pair((2 * k + 1) / (k + 1), k / (k + 1)); });
}

Functions chebyshev(const Expression& x, const Extent& extent, int order) {
  return polynomial(on_unit_interval(x, extent), order, [](double) { return std::pair(2.0, 1.0); });
}

/// The data's range is taken for two and a half standard deviations to either side.
Functions hermite(const Expression& x, const Extent& extent, int order) {
  return polynomial(2.5 * on_unit_interval(x, extent), order, [](double k) { return std::pair(1.0, k); });
}

/// x is an angle in radians.
Functions fourier(const Expression& x, const Extent& /*extent*/, int order) {
  return {Expression::call("sin", {order * x}), Expression::call("cos", {order * x})};
}

struct Family {
  std::string_view name;
  /// Its functions of x of one order, from 1.
  Functions (*of_order)(const Expression& x, const Extent& extent, int order);
};

constexpr std::array<Family, 4> families = {
    {{"legendre", legendre}, {"chebyshev", chebyshev}, {"hermite", hermite}, {"fourier", fourier}}};

/// The functions that take the place of a plain term's factor: for a power of a variable, those of that
/// order.
Functions functions_for(const Expression& factor, const std::map<std::string, Extent>& extents,
                        const AdaptiveSettings& settings) {
  const auto [base, exponent] = split_power(factor);
  if (!base.is(Expression::Kind::symbol) || !extents.contains(base.name())) return {factor};
  const auto exception = settings.families.find(base.name());
  const std::string& name = exception == settings.families.end() ? settings.family : exception->second;
  const auto* family = std::ranges::find(families, name, &Family::name);
  if (family == families.end()) throw InputError("unknown family '{}'", name);
  return family->of_order(base, extents.at(base.name()), static_cast<int>(exponent.value()));
}

}  // namespace

std::vector<std::string> family_names() {
  std::vector<std::string> names;
  names.reserve(families.size());
  for (const Family& family : families) names.emplace_back(family.name);
  return names;
}

std::vector<std::vector<Term>> orthogonal_terms(const Form& form, const AdaptiveSettings& settings,
                                                int degree) {
  const std::map<std::string, Extent> extents = form.extents();
  std::vector<std::vector<Term>> levels(degree + 1);
  for (int d = 0; d <= degree; ++d) {
    for (const Term& plain : form.terms_of_degree(d)) {
      Functions products = {1};
      for (const Expression& factor : factors_of(plain.shape)) {
        Functions longer;
        for (const Expression& function : functions_for(factor, extents, settings)) {
          for (const Expression& product : products) longer.push_back(product * function);
        }
        products = std::move(longer);
      }
      for (const Expression& product : products) levels[d].push_back({product, plain.cost});
    }
  }
  return levels;
}

}  // namespace ensift::discovery
