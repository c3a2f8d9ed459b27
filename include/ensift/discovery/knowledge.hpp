#pragma once

#include <ensift/discovery/model.hpp>
#include <ensift/io/deck.hpp>
#include <ensift/regression/subset.hpp>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ensift::discovery {

/// What the user knows of one equation. Terms are identified by their shapes.
struct EquationKnowledge {
  /// A part of the right-hand side, coefficients and all.
  Expression given = 0;
  /// If set, the only terms on offer besides the required ones.
  std::optional<std::vector<Term>> library;
  std::vector<Term> required;
  std::set<Expression> forbidden;
  /// Variables that no term may hold.
  std::set<std::string> independent_of;
  std::map<Expression, int> signs;

  [[nodiscard]] bool allows(const Term& term) const;
  [[nodiscard]] regression::ColumnPrior prior(const Term& term) const;
};

/// sum of factor * (a term's weight, or one of its constants) = value
struct Constraint {
  struct Entry {
    Index equation;
    Expression shape;
    double factor = 1;
    /// The position among the term's constants; -1 for its weight.
    Index constant = -1;
  };
  std::vector<Entry> entries;
  double value = 0;
};

struct Knowledge {
  std::vector<EquationKnowledge> equations;
  /// The user's own candidates, for every equation.
  std::vector<Term> terms;
  std::vector<Constraint> constraints;

  /// Every term that the user wrote as a candidate, once.
  [[nodiscard]] std::vector<Term> stated_terms() const;
};

/// Reads the deck keys that `knowledge_keys` lists. `variables` are the names that formulas may use.
Knowledge read_knowledge(const io::Deck& deck, const std::vector<std::string>& equations,
                         const std::vector<std::string>& variables);
std::vector<std::string> knowledge_keys();

}  // namespace ensift::discovery
