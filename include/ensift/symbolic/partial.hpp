#pragma once

#include <ensift/symbolic/expression.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// A field's derivatives in space are symbols of their own: u_x, u_xx, u_xy.
namespace ensift::symbolic {

struct Partial {
  std::string field;
  /// One letter of x, y and z for each differentiation, sorted; empty for the field itself.
  std::string axes;

  [[nodiscard]] Expression symbol() const;
  /// What `name` stands for, if it is one of `fields` or a derivative of one.
  static std::optional<Partial> named(std::string_view name, const std::vector<std::string>& fields);
};

/// The derivative of `expression` along each of `axes` in turn, expanded: u^2 along "x" is 2*u*u_x.
Expression along(Expression expression, std::string_view axes, const std::vector<std::string>& fields);

}  // namespace ensift::symbolic
