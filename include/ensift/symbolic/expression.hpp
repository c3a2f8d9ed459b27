#pragma once

#include <compare>
#include <memory>
#include <string>
#include <vector>

namespace ensift::symbolic {

/// A formula as an immutable value, cheap to copy. Building one simplifies it: numbers are folded, like
/// terms and like factors are merged and the rest are sorted, so `y*x*x` and `x^2*y` are equal.
class Expression {
 public:
  enum class Kind { number, symbol, power, call, product, sum };

  /// Implicit, so that formulas read as they are written: `2 * x + 1`.
  Expression(double value = 0);  // NOLINT(google-explicit-constructor)
  static Expression symbol(std::string name);
  /// `function` is one that `find_function` knows.
  static Expression call(std::string function, std::vector<Expression> arguments);
  static Expression sum(const std::vector<Expression>& terms);
  static Expression product(const std::vector<Expression>& factors);
  static Expression power(const Expression& base, const Expression& exponent);

  [[nodiscard]] Kind kind() const;
  [[nodiscard]] bool is(Kind wanted) const { return kind() == wanted; }
  /// Of a number.
  [[nodiscard]] double value() const;
  /// Of a symbol or a called function.
  [[nodiscard]] const std::string& name() const;
  /// Terms, factors (a number first, if any), base and exponent, or arguments.
  [[nodiscard]] const std::vector<Expression>& operands() const;
  /// The same operation on other operands.
  [[nodiscard]] Expression with_operands(std::vector<Expression> operands) const;

  /// An arbitrary but fixed order, for maps and for printing.
  friend std::strong_ordering operator<=>(const Expression& a, const Expression& b);
  friend bool operator==(const Expression& a, const Expression& b) { return std::is_eq(a <=> b); }

 private:
  struct Node;
  explicit Expression(Node node);
  std::shared_ptr<const Node> node_;
};

inline Expression operator+(const Expression& a, const Expression& b) { return Expression::sum({a, b}); }
inline Expression operator*(const Expression& a, const Expression& b) { return Expression::product({a, b}); }
inline Expression operator-(const Expression& a) { return -1 * a; }
inline Expression operator-(const Expression& a, const Expression& b) { return a + -b; }
inline Expression pow(const Expression& base, const Expression& exponent) {
  return Expression::power(base, exponent);
}
inline Expression operator/(const Expression& a, const Expression& b) { return a * pow(b, -1); }

/// weight * term, where the term has no numeric factor.
struct Weighted {
  double weight;
  Expression term;
};
Weighted split_weight(const Expression& expression);

/// base ^ exponent; the exponent is 1 for anything but a power.
struct Raised {
  Expression base;
  Expression exponent;
};
Raised split_power(const Expression& expression);

/// The operands of a sum or product; anything else is its own only term or factor.
std::vector<Expression> terms_of(const Expression& expression);
std::vector<Expression> factors_of(const Expression& expression);

}  // namespace ensift::symbolic
