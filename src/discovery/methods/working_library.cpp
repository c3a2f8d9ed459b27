#include "methods/working_library.hpp"

#include <ensift/parallel/petsc.hpp>
#include <ensift/parallel/replay.hpp>
#include <ensift/symbolic/algebra.hpp>

#include <algorithm>
#include <set>

#include "pass_key.hpp"

namespace ensift::discovery {
namespace {

constexpr Index block_terms = 384;
constexpr int most_rounds = 12;
/// Terms for all the equations that do not fit yet, in one round; and the size past which idle terms make
/// room.
constexpr Index newcomers = 160;
constexpr std::size_t most_working_terms = 400;

struct Scored {
  Index equation;
  double score;
  Index term;
};

/// Keeps the best of each equation, as many as it wants.
void keep_strongest(std::vector<Scored>& found, const Indices& wanted) {
  std::ranges::sort(found, {}, [](const Scored& s) { return std::tuple(s.equation, -s.score, s.term); });
  std::map<Index, Index> taken;
  std::erase_if(found, [&](const Scored& s) { return taken[s.equation]++ >= wanted[s.equation]; });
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
                                    const Selection& selection, const Indices& wanted) {
  const parallel::LogStage stage("screen terms");
  const std::unique_ptr<Form> unsplit = form.unsplit();
  const Form& reader = unsplit ? *unsplit : form;
  const parallel::Range own =
      unsplit ? form.comm().share(std::ssize(terms)) : parallel::Range{0, std::ssize(terms)};
  const Index equations = std::ssize(form.equations());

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
      for (Index j = 0; j < count && wanted[i] > 0; ++j) {
        const double score = std::abs(sums(j, i)) / lengths(j);
        if (score > bar(i) && !working.contains(first + j) &&
            knowledge.equations[i].allows(terms[first + j])) {
          found.push_back({i, score, first + j});
        }
      }
    }
    keep_strongest(found, wanted);
    Indices kept(equations, 0);
    for (const Scored& entry : found) {
      if (++kept[entry.equation] == wanted[entry.equation]) bar(entry.equation) = entry.score;
    }
  }
  if (unsplit) found = form.comm().concatenate(found);
  keep_strongest(found, wanted);
  return found;
}

/// `most_correlated`, as a pass that a resumed job does not repeat.
std::vector<Scored> screen(const Form& form, const Knowledge& knowledge, const std::vector<Term>& terms,
                           const std::set<Index>& working, const Selection& selection,
                           const Indices& wanted) {
  const std::string key = pass_key(fmt::format("screen {} less {}", terms.size(), working.size()), form,
                                   rates_of(selection.best()));
  const parallel::PassResult pass = parallel::replayable(form.comm(), key, [&] {
    const std::vector<Scored> found = most_correlated(form, knowledge, terms, working, selection, wanted);
    Matrix table(3, found.size());
    for (Index k = 0; k < table.cols(); ++k) {
      table.col(k) << static_cast<double>(found[k].equation), found[k].score,
          static_cast<double>(found[k].term);
    }
    return parallel::PassResult{table};
  });
  std::vector<Scored> found;
  for (const auto entry : pass.at(0).colwise())
    found.push_back({static_cast<Index>(entry(0)), entry(1), static_cast<Index>(entry(2))});
  return found;
}

constexpr Index wanted_at_noise = 3;

/// How many new terms to offer each equation: none if it is exact, and a few if its residual is noise.
Indices terms_wanted(const Form& form, const Selection& selection) {
  const Vector rss = residuals(form, rates_of(selection.best()));
  Indices wanted(rss.size(), -1);
  for (Index i = 0; i < rss.size(); ++i) {
    if (is_noise(rss(i), selection.accuracy[i], form.rows())) wanted[i] = wanted_at_noise;
    if (rss(i) <= 2 * selection.accuracy[i].floor) wanted[i] = 0;
  }
  const Index unfit = std::max<Index>(std::ranges::count(wanted, -1), 1);
  std::ranges::replace(wanted, -1, std::clamp<Index>(newcomers / unfit, 6, 60));
  return wanted;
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
  for (int round = 0, idle = 0; round < most_rounds; ++round) {
    const Indices wanted = terms_wanted(form, selection);
    // Terms may pay only together, so an equation that does not fit is offered more before the search ends.
    const Index most = std::ranges::max(wanted);
    if (round > 0 && (most == 0 || idle >= (most > wanted_at_noise ? 2 : 1))) break;
    if (idle == 0 && working.size() > most_working_terms) keep_only_needed();
    for (const Scored& entry : screen(form, knowledge, terms, working, selection, wanted)) {
      working.insert(entry.term);
    }
    std::vector<Term> library;
    library.reserve(working.size());
    for (const Index j : working) library.push_back(terms[j]);
    idle = select(std::move(library)) ? 0 : idle + 1;
    changed |= idle == 0;
  }
  return changed;
}

}  // namespace ensift::discovery
