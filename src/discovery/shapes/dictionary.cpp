#include "shapes/dictionary.hpp"

#include <ensift/symbolic/algebra.hpp>

#include <algorithm>

namespace ensift::discovery {
namespace {

/// x times x^n is no new term, and x times 1/x is none of this kind.
bool absorbs(const Expression& atom, const Expression& multiplier) {
  const std::set<std::string> names = symbolic::symbols_of(multiplier);
  return std::ranges::any_of(factors_of(atom), [&](const Expression& factor) {
    const auto [base, exponent] = split_power(factor);
    const bool merges = !exponent.is(Expression::Kind::number) || exponent.value() < 0;
    return merges && base.is(Expression::Kind::symbol) && names.contains(base.name());
  });
}

}  // namespace

symbolic::Program Dictionary::compile(const Term& term, bool with_slopes) const {
  std::vector<Expression> formulas = {term.shape};
  std::vector<std::string> names;
  for (const Constant& constant : term.constants) {
    names.push_back(constant.name);
    if (with_slopes) formulas.push_back(symbolic::derivative(term.shape, constant.name));
  }
  return {formulas, variables_, names};
}

void Dictionary::add_entry(const Term& term, const Matrix& columns,
                           const std::vector<std::vector<double>>& starts) {
  const Index first = std::ssize(starts_);
  for (Index s = 0; s < columns.cols(); ++s) {
    const double length = columns.col(s).norm();
    if (!std::isnormal(length)) continue;
    for (const double value : columns.col(s)) columns_.push_back(value / length);
    lengths_.push_back(length);
    starts_.push_back(starts[s]);
  }
  if (std::ssize(starts_) == first) return;
  positions_[term.shape] = std::ssize(entries_);
  entries_.push_back({term, symbolic::monomial_degree(term.shape).has_value(), {first, std::ssize(starts_)}});
}

void Dictionary::add(const std::vector<Atom>& atoms, const std::vector<std::vector<Term>>& multipliers) {
  std::vector<Matrix> multiplier_values;
  for (const std::vector<Term>& level : multipliers) {
    std::vector<Expression> shapes;
    shapes.reserve(level.size());
    for (const Term& term : level) shapes.push_back(term.shape);
    multiplier_values.push_back(symbolic::Program(shapes, variables_)(sketch_.points));
  }
  for (const Atom& atom : atoms) {
    if (positions_.contains(atom.term.shape)) continue;
    const symbolic::Program program = compile(atom.term, false);
    Matrix values(sketch_.points.rows(), std::ssize(atom.starts));
    for (Index s = 0; s < values.cols(); ++s)
      program.evaluate(sketch_.points, values.middleCols(s, 1), atom.starts[s]);

    for (Index degree = 0; degree <= atom.multiplier_degree && degree < std::ssize(multipliers); ++degree) {
      for (Index m = 0; m < std::ssize(multipliers[degree]); ++m) {
        const Term& multiplier = multipliers[degree][m];
        const Term term{atom.term.shape * multiplier.shape,
                        atom.term.cost + (degree > 0 ? multiplier.cost : 0), atom.term.constants};
        if (absorbs(atom.term.shape, multiplier.shape) || positions_.contains(term.shape)) continue;
        add_entry(term, integrate(sketch_.windows, multiplier_values[degree].col(m).asDiagonal() * values),
                  atom.starts);
      }
    }
  }
}

std::optional<Index> Dictionary::find(const Expression& shape) const {
  const auto found = positions_.find(shape);
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

Eigen::Map<const Matrix> Dictionary::unit_columns() const {
  return {columns_.data(), sketch_.targets.rows(), std::ssize(starts_)};
}

Matrix Dictionary::evaluate(Index entry, const std::vector<double>& constants) {
  const Index first = entries_[entry].columns.begin;
  if (constants.empty()) return lengths_[first] * unit_columns().col(first);
  if (!programs_.contains(entry)) programs_.emplace(entry, compile(entries_[entry].term, true));
  Matrix values = programs_.at(entry)(sketch_.points, constants);
  // A slope such as x^n log(x) has the limit 0 where it cannot be evaluated.
  zero_where_not_finite(values.rightCols(values.cols() - 1));
  return integrate(sketch_.windows, values);
}

}  // namespace ensift::discovery
