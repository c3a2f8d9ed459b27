#pragma once

#include <span>
#include <string_view>

namespace ensift::symbolic {

/// A function that formulas may call.
struct Function {
  std::string_view name;
  /// Exactly one of the two is set.
  double (*unary)(double);
  double (*binary)(double, double);
  /// Its derivatives by its arguments `a` and `b`, as formulas.
  std::string_view by_a;
  std::string_view by_b;
};

std::span<const Function> functions();
/// Null for an unknown name.
const Function* find_function(std::string_view name);

}  // namespace ensift::symbolic
