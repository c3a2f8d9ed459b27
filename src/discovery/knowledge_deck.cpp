// Reads prior knowledge from a deck.
#include <ensift/discovery/knowledge.hpp>

#include <ensift/symbolic/algebra.hpp>
#include <ensift/symbolic/text.hpp>

#include <algorithm>

namespace ensift::discovery {
namespace {

using Texts = std::vector<std::string>;

class Reader {
 public:
  Reader(const io::Deck& deck, const Texts& equations, const Texts& variables)
      : deck_(deck), equations_(equations), variables_(variables) {
    for (const std::string& name : deck.names("constants")) {
      const std::string key = io::Deck::child("constants", name);
      if (std::ranges::count(variables, name) > 0) throw deck.error(key, "has the name of a column");
      guesses_[name] = deck.require<double>(key);
    }
  }

  Knowledge read() {
    knowledge_.equations.resize(equations_.size());
    knowledge_.terms = terms("discover.terms");
    for (const Term& term : terms("discover.forbid")) {
      for (EquationKnowledge& equation : knowledge_.equations) equation.forbidden.insert(term.shape);
    }
    for (const std::string& name : deck_.names("equations")) {
      const std::string table = io::Deck::child("equations", name);
      read_equation(table, knowledge_.equations[equation_named(table, name)]);
    }
    for (const std::string& text : deck_.get<Texts>("discover.constraints", {})) read_constraint(text);
    return knowledge_;
  }

 private:
  void read_equation(const std::string& table, EquationKnowledge& equation) const {
    const bool complete = deck_.has(table + ".known");
    if (complete && deck_.names(table).size() > 1) {
      throw deck_.error(table + ".known", "states the whole equation, so nothing else can be said of it");
    }
    equation.required = terms(table + ".require");
    if (complete || deck_.has(table + ".library")) equation.library = terms(table + ".library");
    for (const Term& term : terms(table + ".forbid")) equation.forbidden.insert(term.shape);
    for (const Term& term : terms(table + ".nonnegative")) equation.signs[term.shape] = 1;
    for (const Term& term : terms(table + ".nonpositive")) {
      if (std::exchange(equation.signs[term.shape], -1) == 1) equation.forbidden.insert(term.shape);
    }
    for (const std::string& name : deck_.get<Texts>(table + ".independent_of", {})) {
      check_name(table + ".independent_of", name, variables_);
      equation.independent_of.insert(name);
    }
    for (const Term& term : equation.required) {
      if (equation.forbidden.contains(term.shape)) {
        throw deck_.error(table + ".require",
                          fmt::format("has '{}', which is forbidden", to_string(term.shape)));
      }
    }
    read_given(table + (complete ? ".known" : ".given"), equation);
  }

  /// A stated term keeps its stated coefficient, so the library may not offer it again.
  void read_given(const std::string& key, EquationKnowledge& equation) const {
    if (!deck_.has(key)) return;
    const Expression stated = deck_.holds<double>(key) ? Expression(deck_.require<double>(key))
                                                       : formula(key, deck_.require<std::string>(key));
    for (const std::string& name : symbolic::symbols_of(stated)) {
      if (guesses_.contains(name)) {
        throw deck_.error(key,
                          fmt::format("has the unknown constant '{}'; put that term under `require`", name));
      }
    }
    equation.given = symbolic::expand(stated);
    for (const auto& [weight, shape] : symbolic::plain_terms(stated)) equation.forbidden.insert(shape);
  }

  /// `x[y] + 2*y[x*z] = 1`, where x[y] is the coefficient of the term y in the equation of x.
  void read_constraint(const std::string& text) {
    const std::string key = "discover.constraints";
    Constraint constraint;
    std::string plain;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] != '[') {
        plain += text[at];
        continue;
      }
      const std::size_t close = text.find(']', at);
      const Index equation = equation_named(key, take_last_name(plain));
      if (close == std::string::npos) throw deck_.error(key, fmt::format("has no closing ']' in '{}'", text));
      const Term named = term(key, text.substr(at + 1, close - at - 1));
      EquationKnowledge& known = knowledge_.equations[equation];
      if (known.forbidden.contains(named.shape)) {
        throw deck_.error(key,
                          fmt::format("names '{}', which is given or forbidden", to_string(named.shape)));
      }
      if (!known.prior(named).required) known.required.push_back(named);
      plain += fmt::format("`{}`", constraint.entries.size());
      constraint.entries.push_back({equation, named.shape});
      at = close;
    }
    const auto not_linear = [&] {
      return deck_.error(
          key, fmt::format("has '{}', which is not a linear equation such as x[y] + y[x] = 0", text));
    };
    const std::size_t equals = plain.find('=');
    if (equals == std::string::npos || constraint.entries.empty()) throw not_linear();
    Expression rest = parsed(key, plain.substr(0, equals)) - parsed(key, plain.substr(equals + 1));
    for (std::size_t i = 0; i < constraint.entries.size(); ++i) {
      const Expression factor = symbolic::derivative(rest, std::to_string(i));
      if (!factor.is(Expression::Kind::number)) throw not_linear();
      constraint.entries[i].factor = factor.value();
      rest = symbolic::substitute(rest, {{std::to_string(i), 0}});
    }
    if (!rest.is(Expression::Kind::number)) throw not_linear();
    constraint.value = -rest.value();
    knowledge_.constraints.push_back(constraint);
  }

  static std::string take_last_name(std::string& text) {
    std::size_t start = text.size();
    const bool quoted = text.size() > 1 && text.ends_with('`');
    if (quoted) start = std::min(text.rfind('`', start - 2), start - 2);
    while (!quoted && start > 0 && symbolic::is_name_letter(text[start - 1])) --start;
    const std::string name = text.substr(start);
    text.resize(start);
    return quoted ? name.substr(1, name.size() - 2) : name;
  }

  [[nodiscard]] std::vector<Term> terms(const std::string& key) const {
    std::vector<Term> all;
    for (const std::string& text : deck_.get<Texts>(key, {})) {
      const Term next = term(key, text);
      if (std::ranges::count(all, next.shape, &Term::shape) == 0) all.push_back(next);
    }
    return all;
  }

  /// A term that the user thought of is as likely as a linear one.
  [[nodiscard]] Term term(const std::string& key, const std::string& text) const {
    const auto [weight, shape] = symbolic::split_weight(formula(key, text));
    if (weight != 1) {
      throw deck_.error(key, fmt::format("has '{}'; write a term without a coefficient or sign", text));
    }
    Term result{shape, monomial_cost(std::ssize(equations_), 1)};
    for (const std::string& name : symbolic::symbols_of(shape)) {
      if (guesses_.contains(name)) result.constants.push_back({name, guesses_.at(name)});
    }
    return result;
  }

  [[nodiscard]] Expression formula(const std::string& key, const std::string& text) const {
    Expression result = parsed(key, text);
    for (const std::string& name : symbolic::symbols_of(result)) {
      if (!guesses_.contains(name)) check_name(key, name, variables_);
    }
    return result;
  }

  [[nodiscard]] Expression parsed(const std::string& key, const std::string& text) const {
    try {
      return symbolic::parse(text);
    } catch (const InputError& error) {
      throw deck_.error(key, fmt::format("cannot be read: {}", error.what()));
    }
  }

  [[nodiscard]] Index equation_named(const std::string& key, const std::string& name) const {
    check_name(key, name, equations_);
    return std::ranges::find(equations_, name) - equations_.begin();
  }

  void check_name(const std::string& key, const std::string& name, const Texts& known) const {
    if (std::ranges::count(known, name) > 0) return;
    throw deck_.error(
        key, fmt::format("has the unknown name '{}'; did you mean '{}'?", name, nearest_name(name, known)));
  }

  const io::Deck& deck_;
  const Texts& equations_;
  const Texts& variables_;
  std::map<std::string, double> guesses_;
  Knowledge knowledge_;
};

}  // namespace

Knowledge read_knowledge(const io::Deck& deck, const Texts& equations, const Texts& variables) {
  return Reader(deck, equations, variables).read();
}

Texts knowledge_keys() {
  return {"discover.terms",          "discover.forbid",
          "discover.constraints",    "constants.*",
          "equations.*.known",       "equations.*.given",
          "equations.*.require",     "equations.*.forbid",
          "equations.*.library",     "equations.*.nonnegative",
          "equations.*.nonpositive", "equations.*.independent_of"};
}

}  // namespace ensift::discovery
