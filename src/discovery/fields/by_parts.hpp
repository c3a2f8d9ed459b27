#pragma once

#include <ensift/symbolic/expression.hpp>

#include <map>
#include <string>
#include <vector>

namespace ensift::discovery {

/// A sum of derivatives of formulas: for each string of axis letters, such as "xx", what stands under it.
using Divergence = std::map<std::string, symbolic::Expression>;

/// Writes `term` with as much of its differentiation outside as the product rule allows, where the weak
/// form moves it onto the test function: u*u_x is (u^2/2)_x, and u*u_xx is (u^2/2)_xx - u_x^2.
Divergence by_parts(const symbolic::Expression& term, const std::vector<std::string>& fields);

/// The polynomial part of `formula` without the bias that independent normal noise of the given variances
/// adds to its mean: u^3 becomes u^3 - 3 variance u.
symbolic::Expression without_noise_bias(const symbolic::Expression& formula,
                                        const std::map<std::string, double>& variances);

}  // namespace ensift::discovery
