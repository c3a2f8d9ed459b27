#include <ensift/discovery/knowledge.hpp>

#include <ensift/symbolic/algebra.hpp>

#include <algorithm>

namespace ensift::discovery {
namespace {

bool lists(const std::vector<Term>& terms, const Term& term) {
  return std::ranges::find(terms, term.shape, &Term::shape) != terms.end();
}

}  // namespace

bool EquationKnowledge::allows(const Term& term) const {
  if (lists(required, term)) return true;
  if (forbidden.contains(term.shape) || (library && !lists(*library, term))) return false;
  return independent_of.empty() ||
         std::ranges::none_of(symbolic::symbols_of(term.shape),
                              [&](const std::string& name) { return independent_of.contains(name); });
}

regression::ColumnPrior EquationKnowledge::prior(const Term& term) const {
  const auto sign = signs.find(term.shape);
  return {.cost = term.cost,
          .parameters = 1 + std::ssize(term.constants),
          .sign = sign == signs.end() ? 0 : sign->second,
          .required = lists(required, term)};
}

std::vector<Term> Knowledge::stated_terms() const {
  std::vector<Term> stated;
  const auto add = [&](const std::vector<Term>& more) {
    for (const Term& term : more) {
      if (!lists(stated, term)) stated.push_back(term);
    }
  };
  add(terms);
  for (const EquationKnowledge& equation : equations) {
    add(equation.required);
    if (equation.library) add(*equation.library);
  }
  return stated;
}

}  // namespace ensift::discovery
