#include <ensift/symbolic/functions.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace ensift::symbolic {
namespace {

constexpr Function unary(std::string_view name, double (*value)(double), std::string_view slope) {
  return {name, value, nullptr, slope, ""};
}

// min and max pass a NaN on, where std::fmin and std::fmax would hide it.
constexpr std::array known = {
    unary(
        "sin", [](double a) { return std::sin(a); }, "cos(a)"),
    unary(
        "cos", [](double a) { return std::cos(a); }, "-sin(a)"),
    unary(
        "tan", [](double a) { return std::tan(a); }, "1 + tan(a)^2"),
    unary(
        "asin", [](double a) { return std::asin(a); }, "1/sqrt(1 - a^2)"),
    unary(
        "acos", [](double a) { return std::acos(a); }, "-1/sqrt(1 - a^2)"),
    unary(
        "atan", [](double a) { return std::atan(a); }, "1/(1 + a^2)"),
    unary(
        "sinh", [](double a) { return std::sinh(a); }, "cosh(a)"),
    unary(
        "cosh", [](double a) { return std::cosh(a); }, "sinh(a)"),
    unary(
        "tanh", [](double a) { return std::tanh(a); }, "1 - tanh(a)^2"),
    unary(
        "asinh", [](double a) { return std::asinh(a); }, "1/sqrt(a^2 + 1)"),
    unary(
        "acosh", [](double a) { return std::acosh(a); }, "1/sqrt(a^2 - 1)"),
    unary(
        "atanh", [](double a) { return std::atanh(a); }, "1/(1 - a^2)"),
    unary(
        "exp", [](double a) { return std::exp(a); }, "exp(a)"),
    unary(
        "log", [](double a) { return std::log(a); }, "1/a"),
    unary(
        "log2", [](double a) { return std::log2(a); }, "1/(a*log(2))"),
    unary(
        "log10", [](double a) { return std::log10(a); }, "1/(a*log(10))"),
    unary(
        "sqrt", [](double a) { return std::sqrt(a); }, "0.5/sqrt(a)"),
    unary(
        "erf", [](double a) { return std::erf(a); }, "2/sqrt(pi)*exp(-a^2)"),
    unary(
        "abs", [](double a) { return std::abs(a); }, "sign(a)"),
    unary(
        "sign", [](double a) { return a == 0 || std::isnan(a) ? a : std::copysign(1.0, a); }, "0"),
    Function{"atan2", nullptr, [](double a, double b) { return std::atan2(a, b); }, "b/(a^2 + b^2)",
             "-a/(a^2 + b^2)"},
    Function{"min", nullptr, [](double a, double b) { return std::isnan(b) ? b : std::min(a, b); },
             "(1 - sign(a - b))/2", "(1 + sign(a - b))/2"},
    Function{"max", nullptr, [](double a, double b) { return std::isnan(b) ? b : std::max(a, b); },
             "(1 + sign(a - b))/2", "(1 - sign(a - b))/2"},
};

}  // namespace

std::span<const Function> functions() { return known; }

const Function* find_function(std::string_view name) {
  const auto* found = std::ranges::find(known, name, &Function::name);
  return found == known.end() ? nullptr : found;
}

}  // namespace ensift::symbolic
