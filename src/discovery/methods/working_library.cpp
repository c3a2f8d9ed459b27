#include "methods/working_library.hpp"

#include <ensift/parallel/petsc.hpp>
#include <ensift/symbolic/algebra.hpp>

#include <algorithm>
#include <set>

namespace ensift::discovery {
namespace {

constexpr Index block_terms = 384;
constexpr int most_rounds = 12;
/// Over all equations, in one round; and the size past which idle terms make room for them.
constexpr Index newcomers = 130;
constexpr std::size_t most_working_terms = 400;

struct Scored {
  Index equation;
  double score;
  Index term;
};

/// Keeps the `count` best of each equation.
void keep_strongest(std::vector<Scored>& found, Index count) {
  std::ranges::sort(found, {}, [](const Scored& s) { return std::tuple(s.equation, -s.score, s.term); });
  std::map<Index, Index> taken;
  std::erase_if(found, [&](const Scored& s) { return taken[s.equation]++ >= count; });
}

/// The rows that `reader` gives this rank of [each equation's residual, a constant].
Matrix residual_rows(const Form& reader, const std::vector<Expression>& rates) {
  const Index equations = std::ssize(rates);
  std::vector<Expression> formulas = rates;
  formulas.emplace_back(1);
  std::vector<Matrix> tiles;
  Index count = 0;
  reader.for_each_tile(formulas, [&](Index, const MatrixView& rows) {
    tiles.emplace_back(rows.leftCols(equations + 1)).leftCols(equations) -= rows.rightCols(equations);
    count += rows.rows();
  });
  Matrix all(count, equations + 1);
  count = 0;
  for (const Matrix& tile : tiles)
    all.middleRows(std::exchange(count, count + tile.rows()), tile.rows()) = tile;
  return all;
}

/// One pass over all terms, a block at a time, for all equations at once. Each rank takes its own columns if
/// it has every row, and else its own rows of every column.
std::vector<Scored> most_correlated(const Form& form, const Knowledge& knowledge,
                                    const std::vector<Term>& terms, const std::set<Index>& working,
                                    const Selection& selection) {
  const parallel::LogStage stage("screen terms");
  const std::unique_ptr<Form> unsplit = form.unsplit();
  const Form& reader = unsplit ? *unsplit : form;
  const parallel::Range own =
      unsplit ? form.comm().share(std::ssize(terms)) : parallel::Range{0, std::ssize(terms)};
  const Index equations = std::ssize(form.equations());
  const Index wanted = std::clamp<Index>(newcomers / equations, 5, 60);

  // The constant is always on offer, so correlations are taken with it projected out.
  Matrix residuals = residual_rows(reader, rates_of(selection.best()));
  Vector means = residuals.transpose() * residuals.col(equations);
  reader.comm().sum_in_place(means);
  residuals.col(equations) /= std::sqrt(means(equations));
  residuals.leftCols(equations) -=
      residuals.col(equations) * means.head(equations).transpose() / std::sqrt(means(equations));

  std::vector<Scored> found;
  Vector bar = Vector::Zero(equations);
  for (Index first = own.begin; first < own.end; first += block_terms) {
    const Index count = std::min(block_terms, own.end - first);
    std::vector<Expression> formulas(count);
    for (Index j = 0; j < count; ++j) formulas[j] = terms[first + j].formula();
    // X' [residuals, constant], and beside it |X_j|^2.
    Matrix sums = Matrix::Zero(count, equations + 2);
    Index row = 0;
    reader.for_each_tile(formulas, [&](Index, const MatrixView& rows) {
      sums.leftCols(equations + 1).noalias() +=
          rows.leftCols(count).transpose() * residuals.middleRows(row, rows.rows());
      sums.col(equations + 1) += rows.leftCols(count).colwise().squaredNorm();
      row += rows.rows();
    });
    reader.comm().sum_in_place(sums);
    const Array lengths =
        (sums.col(equations + 1).array() * (1 + 1e-12) - sums.col(equations).array().square()).sqrt();
    for (Index i = 0; i < equations; ++i) {
      for (Index j = 0; j < count; ++j) {
        const double score = std::abs(sums(j, i)) / lengths(j);
        if (score > bar(i) && !working.contains(first + j) &&
            knowledge.equations[i].allows(terms[first + j])) {
          found.push_back({i, score, first + j});
        }
      }
    }
    keep_strongest(found, wanted);
    for (Index k = wanted - 1; k < std::ssize(found); ++k) {
      if (found[k - wanted + 1].equation == found[k].equation) bar(found[k].equation) = found[k].score;
    }
  }
  if (unsplit) found = form.comm().concatenate(found);
  keep_strongest(found, wanted);
  return found;
}

bool is_exact(const Selection& selection, std::size_t equation) {
  return selection.sizes[equation] > 0 &&
         selection.rankings[equation].front().rss <= 2 * selection.accuracy[equation].floor;
}

}  // namespace

bool select_from_wide(const Form& form, const Knowledge& knowledge, const std::vector<Term>& terms,
                      const Selection& selection, const std::function<bool(std::vector<Term>)>& select) {
  const std::vector<Term> stated = knowledge.stated_terms();
  std::set<Index> working;
  const auto keep_only_needed = [&] {
    std::set<Expression> needed;
    for (const Term& term : stated) needed.insert(term.shape);
    for (const Equation& equation : selection.best()) {
      for (const FittedTerm& fitted : equation.terms) needed.insert(fitted.term.shape);
    }
    working.clear();
    for (Index j = 0; j < std::ssize(terms); ++j) {
      if (symbolic::monomial_degree(terms[j].shape).value_or(2) < 2 || needed.contains(terms[j].shape))
        working.insert(j);
    }
  };
  keep_only_needed();

  bool changed = false;
  for (int round = 0; round < most_rounds; ++round) {
    const std::vector<Scored> found = most_correlated(form, knowledge, terms, working, selection);
    if (working.size() + found.size() > most_working_terms) keep_only_needed();
    for (const Scored& entry : found) {
      if (!is_exact(selection, entry.equation)) working.insert(entry.term);
    }
    std::vector<Term> library;
    library.reserve(working.size());
    for (const Index j : working) library.push_back(terms[j]);
    if (!select(std::move(library))) break;
    changed = true;
    bool all_exact = true;
    for (std::size_t i = 0; i < selection.rankings.size(); ++i) all_exact &= is_exact(selection, i);
    if (all_exact) break;
  }
  return changed;
}

}  // namespace ensift::discovery
