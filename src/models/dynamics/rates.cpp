#include "dynamics/rates.hpp"

#include <ensift/core/differences.hpp>
#include <ensift/core/errors.hpp>
#include <ensift/symbolic/algebra.hpp>
#include <ensift/symbolic/partial.hpp>

#include <algorithm>
#include <cmath>
#include <set>

namespace ensift::models {
namespace {

using parallel::check;

constexpr Index reach = 4;

OwnedMat sparse_matrix(const parallel::Communicator& comm, Index own_rows, Index own_columns,
                       Index row_entries) {
  const auto inside = static_cast<PetscInt>(std::min(row_entries, own_columns));
  const auto outside = static_cast<PetscInt>(std::min(row_entries, comm.sum(own_columns) - own_columns));
  OwnedMat matrix;
  check(MatCreateAIJ(comm.handle(), static_cast<PetscInt>(own_rows), static_cast<PetscInt>(own_columns),
                     PETSC_DETERMINE, PETSC_DETERMINE, inside, nullptr, outside, nullptr, matrix.out()));
  return matrix;
}

void add_to_row(Mat matrix, Index row, const std::vector<PetscInt>& columns, const double* values) {
  const auto petsc_row = static_cast<PetscInt>(row);
  check(MatSetValues(matrix, 1, &petsc_row, static_cast<PetscInt>(columns.size()), columns.data(), values,
                     ADD_VALUES));
}

void assemble(Mat matrix) {
  check(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
  check(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
}

}  // namespace

Index System::points() const {
  Index count = 1;
  for (const PeriodicAxis& axis : grid) count *= axis.points.size();
  return count;
}

Matrix System::coordinates(parallel::Range range) const {
  Matrix table(range.size(), grid.size());
  Index stride = points();
  for (Index a = 0; a < table.cols(); ++a) {
    const Vector& along = grid[a].points;
    stride /= along.size();
    for (Index i = 0; i < table.rows(); ++i) table(i, a) = along((range.begin + i) / stride % along.size());
  }
  return table;
}

Rates::Rates(const parallel::Communicator& comm, const System& system)
    : system_(system), derivative_(comm, system.points()), parameter_names_{system.time} {
  // Every state is an operand, so that the Jacobian has its diagonal.
  names_ = system.states;
  for (Index s = 0; s < std::ssize(names_); ++s) operands_.push_back(make_operand(s, ""));
  std::set<std::string> symbols;
  for (const symbolic::Expression& rate : system.rates) symbols.merge(symbolic::symbols_of(rate));
  for (const std::string& name : symbols) {
    const auto partial = symbolic::Partial::named(name, system.states);
    if (system.grid.empty() || !partial || partial->axes.empty()) continue;
    names_.push_back(name);
    operands_.push_back(make_operand(std::ranges::find(system.states, partial->field) - system.states.begin(),
                                     partial->axes));
  }
  for (const PeriodicAxis& axis : system.grid) names_.emplace_back(1, axis.letter);
  points_.resize(derivative_.owned().size(), std::ssize(names_));
  points_.rightCols(std::ssize(system.grid)) = system.coordinates(derivative_.owned());
  for (const Signal& input : system.inputs) parameter_names_.push_back(input.name());
  parameters_.resize(parameter_names_.size());
  rates_.emplace(system.rates, names_, parameter_names_);
  values_.resize(points_.rows(), rates_->outputs());
}

Rates::Operand Rates::make_operand(Index state, const std::string& axes) const {
  Operand operand{state, {Indices(system_.grid.size(), 0)}, {1.0}, {}};
  if (axes.empty()) return operand;
  Index known_letters = 0;
  for (std::size_t a = 0; a < system_.grid.size(); ++a) {
    const PeriodicAxis& axis = system_.grid[a];
    const auto order = static_cast<int>(std::ranges::count(axes, axis.letter));
    known_letters += order;
    if (order == 0) continue;
    const Index side = std::max<Index>(reach, order / 2 + 2);
    const Vector nodes = Vector::LinSpaced(2 * side + 1, -1, 1) * (axis.points(1) - axis.points(0)) * side;
    const Vector stencil = difference_weights(nodes, 0, order);
    Operand wider{state, {}, {}, {}};
    for (std::size_t k = 0; k < operand.weights.size(); ++k) {
      for (Index shift = -side; shift <= side; ++shift) {
        wider.shifts.emplace_back(operand.shifts[k])[a] = shift;
        wider.weights.push_back(operand.weights[k] * stencil(shift + side));
      }
    }
    operand = std::move(wider);
  }
  if (known_letters < std::ssize(axes)) {
    throw InputError("{}_{} is a derivative along an axis that the grid lacks", system_.states[state], axes);
  }
  const parallel::Range own = derivative_.owned();
  operand.matrix = sparse_matrix(derivative_.comm(), own.size(), own.size() * std::ssize(system_.states),
                                 std::ssize(operand.weights));
  for (Index point = own.begin; point < own.end; ++point) {
    add_to_row(operand.matrix.get(), point, unknowns(operand, point), operand.weights.data());
  }
  assemble(operand.matrix.get());
  return operand;
}

std::vector<PetscInt> Rates::unknowns(const Operand& operand, Index point) const {
  std::vector<PetscInt> columns;
  columns.reserve(operand.shifts.size());
  for (const Indices& shifts : operand.shifts) {
    Index neighbour = 0;
    Index stride = derivative_.blocks();
    for (std::size_t a = 0; a < shifts.size(); ++a) {
      const Index length = system_.grid[a].points.size();
      stride /= length;
      neighbour += ((point / stride + shifts[a]) % length + length) % length * stride;
    }
    columns.push_back(static_cast<PetscInt>(neighbour * std::ssize(system_.states) + operand.state));
  }
  return columns;
}

void Rates::load(double time, Vec state) {
  const Index states = std::ssize(system_.states);
  const PetscScalar* entries = nullptr;
  check(VecGetArrayRead(state, &entries));
  points_.leftCols(states) = Eigen::Map<const Matrix>(entries, states, points_.rows()).transpose();
  check(VecRestoreArrayRead(state, &entries));
  for (Index j = states; j < std::ssize(operands_); ++j) {
    check(MatMult(operands_[j].matrix.get(), state, derivative_.vec()));
    points_.col(j) = derivative_.local().transpose();
  }
  parameters_[0] = time;
  for (std::size_t i = 0; i < system_.inputs.size(); ++i) parameters_[i + 1] = system_.inputs[i].at(time);
}

void Rates::evaluate(double time, Vec state, double scale, Vec rates) {
  load(time, state);
  rates_->evaluate(points_, values_, parameters_);
  PetscScalar* entries = nullptr;
  check(VecGetArrayWrite(rates, &entries));
  Eigen::Map<Matrix>(entries, values_.cols(), values_.rows()) =
      values_.transpose().unaryExpr([&](double rate) {
        const bool defined = std::abs(scale * rate) < 1e140;
        undefined_ |= !defined;
        return defined ? scale * rate : 0;
      });
  check(VecRestoreArrayWrite(rates, &entries));
}

OwnedMat Rates::new_jacobian() const {
  Index row_entries = 0;
  for (const Operand& operand : operands_) row_entries += std::ssize(operand.weights);
  const Index own = points_.rows() * std::ssize(system_.states);
  return sparse_matrix(derivative_.comm(), own, own, row_entries);
}

void Rates::jacobian(double time, Vec state, double scale, Mat matrix) {
  const Index states = std::ssize(system_.states);
  if (slopes_) {
    check(MatZeroEntries(matrix));
  } else {
    std::vector<symbolic::Expression> slopes;
    for (Index e = 0; e < states; ++e) {
      for (Index j = 0; j < std::ssize(operands_); ++j) {
        const symbolic::Expression slope = symbolic::derivative(system_.rates[e], names_[j]);
        if (slope == 0 && j != e) continue;
        slopes.push_back(slope);
        slope_places_.emplace_back(e, j);
      }
    }
    slopes_.emplace(slopes, names_, parameter_names_);
  }
  load(time, state);
  const Matrix slopes = (*slopes_)(points_, parameters_);
  // J = sum over operands of diag(d rate / d operand) times the operand's differences.
  Vector row;
  for (Index i = 0; i < slopes.rows(); ++i) {
    const Index point = derivative_.owned().begin + i;
    for (Index k = 0; k < slopes.cols(); ++k) {
      const Operand& operand = operands_[slope_places_[k].second];
      row = Eigen::Map<const Vector>(operand.weights.data(), std::ssize(operand.weights)) *
            (std::isfinite(slopes(i, k)) ? scale * slopes(i, k) : 0);
      add_to_row(matrix, point * states + slope_places_[k].first, unknowns(operand, point), row.data());
    }
  }
  assemble(matrix);
}

}  // namespace ensift::models
