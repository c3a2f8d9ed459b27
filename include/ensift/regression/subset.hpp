#pragma once

#include <ensift/core/dense.hpp>

#include <cmath>
#include <optional>
#include <vector>

// Best-subset selection on a small triangular factor that every rank holds. Nothing here is collective.
namespace ensift::regression {

/// A model's score: minus twice the logarithm of its evidence, so less is better. With k parameters,
///   (rows - k) log((RSS + floor) / reference) + k log(rows) + cost.
/// The `- k` charges each parameter for the digits to which it must be stated.
struct Criterion {
  /// How many independent rows the residual is worth.
  double rows = 1;
  /// An RSS under which differences mean nothing.
  double floor = 0;
  /// The RSS of a model that explains nothing.
  double reference = 1;

  [[nodiscard]] double score(double rss, Index parameters, double cost) const {
    const auto k = static_cast<double>(parameters);
    return (rows - k) * std::log((rss + floor) / reference) + k * std::log(rows) + cost;
  }
};

/// What is known of a column beforehand.
struct ColumnPrior {
  /// Minus twice the logarithm of its odds of being in the model.
  double cost = 0;
  /// Its weight, and any constants that were fitted inside it.
  Index parameters = 1;
  /// +1 or -1 if its weight may not have the other sign.
  int sign = 0;
  bool required = false;
};

struct SubsetProblem {
  Matrix columns;
  Vector target;
  std::vector<ColumnPrior> priors;
  Criterion criterion;
  Index most_terms = 0;
};

struct Subset {
  /// Ascending.
  Indices columns;
  Vector weights;
  double rss = 0;
  double score = 0;
  bool obeys_signs = true;
};

/// Least squares on `columns` and the required ones. Nothing if they are not independent.
std::optional<Subset> fit_subset(const SubsetProblem& problem, Indices columns);

/// The nested subsets, of at most `most_terms`, that come of dropping from `columns` whichever is missed
/// least.
std::vector<Indices> backward_elimination(const SubsetProblem& problem, const Indices& columns);

/// Improves `seeds` by add, drop and swap moves, following the `width` best subsets of each size. Returns the
/// subsets met that obey the signs, best first; the required columns alone are always among them.
std::vector<Subset> search_subsets(const SubsetProblem& problem, const std::vector<Indices>& seeds,
                                   Index width);

/// Makes the best move from `start` for as long as one helps. Nothing if its columns are not independent.
std::optional<Subset> improve_subset(const SubsetProblem& problem, const Indices& start);

}  // namespace ensift::regression
