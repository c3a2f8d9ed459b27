#pragma once

#include "library.hpp"
#include "shapes/dictionary.hpp"

namespace ensift::discovery {

struct ShapeProblem {
  const EquationKnowledge& known;
  /// The equation with no terms yet.
  Equation empty;
  Vector target;
  regression::Criterion criterion;
  /// An RSS that no model can get far under.
  double noise = 0;
  /// How many times a term with constants may be evaluated.
  Index budget = 0;
};

/// A beam search over the subsets of a dictionary, in which each subset's inner constants are fitted by
/// variable projection. Starts from `seeds`. Not collective.
Ranking search_shapes(Dictionary& dictionary, const ShapeProblem& problem, const Ranking& seeds);

}  // namespace ensift::discovery
