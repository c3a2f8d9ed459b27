#include <ensift/symbolic/partial.hpp>

#include <ensift/symbolic/algebra.hpp>

#include <algorithm>

namespace ensift::symbolic {

Expression Partial::symbol() const { return Expression::symbol(axes.empty() ? field : field + '_' + axes); }

std::optional<Partial> Partial::named(std::string_view name, const std::vector<std::string>& fields) {
  if (std::ranges::count(fields, name) > 0) return Partial{std::string(name), {}};
  const std::size_t mark = name.find_last_not_of("xyz");
  if (mark == std::string_view::npos || name[mark] != '_' || mark + 1 == name.size()) return std::nullopt;
  Partial partial{std::string(name.substr(0, mark)), std::string(name.substr(mark + 1))};
  if (std::ranges::count(fields, partial.field) == 0) return std::nullopt;
  std::ranges::sort(partial.axes);
  return partial;
}

Expression along(Expression expression, std::string_view axes, const std::vector<std::string>& fields) {
  for (const char axis : axes) {
    std::vector<Expression> chain;
    for (const std::string& name : symbols_of(expression)) {
      if (std::optional<Partial> partial = Partial::named(name, fields)) {
        partial->axes.insert(std::ranges::upper_bound(partial->axes, axis), axis);
        chain.push_back(derivative(expression, name) * partial->symbol());
      } else if (name == std::string_view(&axis, 1)) {
        chain.push_back(derivative(expression, name));
      }
    }
    expression = expand(Expression::sum(chain));
  }
  return expression;
}

}  // namespace ensift::symbolic
