#pragma once

#include <ensift/models/dynamics.hpp>
#include <ensift/symbolic/program.hpp>

#include <petscmat.h>

#include <optional>
#include <utility>

namespace ensift::models {

using OwnedMat = parallel::Owned<Mat, MatDestroy>;

/// A system's right-hand side and its Jacobian on PETSc vectors. Derivatives in space are central
/// differences on nine points.
class Rates {
 public:
  /// Collective. `system` must outlive it.
  Rates(const parallel::Communicator& comm, const System& system);

  /// Collective. Each gives `scale` times its value.
  void evaluate(double time, Vec state, double scale, Vec rates);
  void jacobian(double time, Vec state, double scale, Mat matrix);
  /// Whether, since the last call, a rate on this rank was undefined or near overflow. PETSc would give up at
  /// one, so it is given as 0.
  bool met_undefined() { return std::exchange(undefined_, false); }
  /// Collective. A matrix with room for the Jacobian.
  [[nodiscard]] OwnedMat new_jacobian() const;

 private:
  /// A state or a derivative of one: the sum of weights times the state at points shifted along each axis.
  struct Operand {
    Index state = 0;
    std::vector<Indices> shifts;
    std::vector<double> weights;
    /// Null for the state itself.
    OwnedMat matrix;
  };
  [[nodiscard]] Operand make_operand(Index state, const std::string& axes) const;
  [[nodiscard]] std::vector<PetscInt> unknowns(const Operand& operand, Index point) const;
  void load(double time, Vec state);

  const System& system_;
  parallel::BlockVector derivative_;
  std::vector<Operand> operands_;
  /// The operands, then the coordinates, and their values at this rank's points.
  std::vector<std::string> names_;
  Matrix points_;
  /// Time, then the inputs.
  std::vector<std::string> parameter_names_;
  std::vector<double> parameters_;
  std::optional<symbolic::Program> rates_;
  Matrix values_;
  bool undefined_ = false;
  /// Compiled when first needed: the slopes that are not zero, and the equation and operand of each.
  std::optional<symbolic::Program> slopes_;
  std::vector<std::pair<Index, Index>> slope_places_;
};

}  // namespace ensift::models
