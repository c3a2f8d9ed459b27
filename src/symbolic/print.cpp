#include <ensift/symbolic/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace ensift::symbolic {
namespace {

using Kind = Expression::Kind;

std::string quoted_name(const std::string& name) {
  const bool plain = !name.empty() && name != "pi" &&
                     std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
                     std::all_of(name.begin(), name.end(), is_name_letter);
  if (plain) return name;
  std::string quoted = "`";
  for (const char letter : name) quoted.append(letter == '`' ? 2 : 1, letter);
  return quoted + "`";
}

class Printer {
 public:
  explicit Printer(int digits) : digits_(digits) {}

  [[nodiscard]] std::string sum(const Expression& expression) const {
    std::string text;
    for (const Expression& summand : terms_of(expression)) {
      const auto [weight, term] = split_weight(summand);
      if (!text.empty()) {
        text += weight < 0 ? " - " : " + ";
      } else if (weight < 0) {
        text += '-';
      }
      text += product(std::abs(weight), term);
    }
    return text;
  }

 private:
  [[nodiscard]] std::string number(double value) const {
    return digits_ == 0 ? fmt::format("{}", value) : fmt::format("{:.{}g}", value, digits_);
  }

  [[nodiscard]] std::string product(double weight, const Expression& term) const {
    std::vector<std::string> above;
    std::string below;
    if (number(weight) != "1") above.push_back(number(weight));
    for (const Expression& factor : factors_of(term)) {
      const auto [base, exponent] = split_power(factor);
      if (exponent.is(Kind::number) && exponent.value() < 0) {
        below += fmt::format("/{}", power(base, -exponent));
      } else if (!factor.is(Kind::number)) {
        above.push_back(power(base, exponent));
      }
    }
    return fmt::format("{}{}", above.empty() ? "1" : fmt::format("{}", fmt::join(above, "*")), below);
  }

  [[nodiscard]] std::string power(const Expression& base, const Expression& exponent) const {
    if (exponent == 0.5) return fmt::format("sqrt({})", sum(base));
    return exponent == 1 ? atom(base) : atom(base) + "^" + atom(exponent);
  }

  [[nodiscard]] std::string atom(const Expression& expression) const {
    if (expression.is(Kind::symbol)) return quoted_name(expression.name());
    if (expression.is(Kind::number) && expression.value() >= 0) return number(expression.value());
    if (!expression.is(Kind::call)) return fmt::format("({})", sum(expression));
    std::vector<std::string> arguments;
    for (const Expression& argument : expression.operands()) arguments.push_back(sum(argument));
    return fmt::format("{}({})", expression.name(), fmt::join(arguments, ", "));
  }

  int digits_;
};

}  // namespace

std::string to_string(const Expression& expression, int digits) { return Printer(digits).sum(expression); }

}  // namespace ensift::symbolic
