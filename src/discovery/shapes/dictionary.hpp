#pragma once

#include <ensift/symbolic/program.hpp>

#include <optional>

#include "samples/sample_form.hpp"
#include "shapes/catalogue.hpp"

namespace ensift::discovery {

/// Terms evaluated on a sketch, each at every start of its constants.
class Dictionary {
 public:
  struct Entry {
    Term term;
    bool polynomial = false;
    /// Its columns, one for each start.
    parallel::Range columns;
  };

  /// `sketch` must outlive it.
  Dictionary(const Sketch& sketch, std::vector<std::string> variables)
      : sketch_(sketch), variables_(std::move(variables)) {}

  /// Adds each atom times those of `multipliers` (a list for each degree) that it takes. A term that is here
  /// already is passed over, as is a start at which it is not finite.
  void add(const std::vector<Atom>& atoms, const std::vector<std::vector<Term>>& multipliers);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] std::optional<Index> find(const Expression& shape) const;
  /// All columns, scaled to length 1.
  [[nodiscard]] Eigen::Map<const Matrix> unit_columns() const;
  [[nodiscard]] const std::vector<double>& start(Index column) const { return starts_[column]; }

  /// An entry's column at any constants, then its slope by each of them.
  Matrix evaluate(Index entry, const std::vector<double>& constants);

 private:
  [[nodiscard]] symbolic::Program compile(const Term& term, bool with_slopes) const;
  void add_entry(const Term& term, const Matrix& columns, const std::vector<std::vector<double>>& starts);

  const Sketch& sketch_;
  std::vector<std::string> variables_;
  std::vector<Entry> entries_;
  std::map<Expression, Index> positions_;
  std::vector<double> columns_;
  std::vector<double> lengths_;
  std::vector<std::vector<double>> starts_;
  std::map<Index, symbolic::Program> programs_;
};

}  // namespace ensift::discovery
