#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/discovery/model.hpp>
#include <ensift/parallel/communicator.hpp>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace ensift::discovery {

/// How far the rows of one equation can be trusted, as sums of squares over all rows.
struct Accuracy {
  /// What measurement noise and quadrature leave of the residual when the model is right.
  double noise = 0;
  /// Under this, differences between residuals mean nothing.
  double floor = 0;
  /// How many independent rows the errors are worth at most. Errors that are not random do not average away:
  /// a solver's in simulated data, or the bias that comes of noise in the terms. 0 if all are of that kind.
  double independent_rows = 0;
};

/// The least and the greatest value of a variable.
struct Extent {
  double low = 0;
  double high = 0;
};

/// Turns measurements into the rows of a linear regression: rate = sum of weights times terms. Weak or
/// pointwise, ODE or PDE, this is all that the selection of terms sees of the data.
class Form {
 public:
  /// The tile's number among all ranks' tiles, and its rows: a column for each term, then each equation's
  /// rate.
  using TileVisitor = std::function<void(Index tile, const MatrixView& rows)>;

  virtual ~Form() = default;

  [[nodiscard]] virtual const parallel::Communicator& comm() const = 0;
  /// The state or field of each equation.
  [[nodiscard]] virtual const std::vector<std::string>& equations() const = 0;
  /// The names that terms may use.
  [[nodiscard]] virtual std::vector<std::string> variables() const = 0;
  /// Of the variables that `terms_of_degree` raises to powers, and that orthogonal functions may be taken of.
  [[nodiscard]] virtual std::map<std::string, Extent> extents() const = 0;
  /// Over all ranks.
  [[nodiscard]] virtual Index rows() const = 0;

  /// The terms that the library gains as it grows to `degree`, from 0.
  [[nodiscard]] virtual std::vector<Term> terms_of_degree(int degree) const = 0;

  /// Evaluates `terms` on this rank's tiles, one after another. Tiles and their rows do not depend on the
  /// number of ranks. It need not communicate, but every rank calls it.
  virtual void for_each_tile(const std::vector<Expression>& terms, const TileVisitor& visit) const = 0;

  /// Collective. The same for a visitor that needs only the rows' inner products within `groups` groups of
  /// them. A form may then give a triangular factor in place of the whole of group g, as tile -1 - g.
  virtual void for_each_summary(const std::vector<Expression>& terms, Index /*groups*/,
                                const TileVisitor& visit) const {
    for_each_tile(terms, visit);
  }

  /// A form with all the rows on this rank alone, if that takes no further data; otherwise null.
  [[nodiscard]] virtual std::unique_ptr<Form> unsplit() const { return nullptr; }

  /// Collective. For each equation, given right-hand sides that are about right.
  [[nodiscard]] virtual std::vector<Accuracy> accuracy(const std::vector<Expression>& rates) const = 0;
};

}  // namespace ensift::discovery
