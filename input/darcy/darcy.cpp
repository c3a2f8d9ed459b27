// Steady Darcy flow, -div(exp(v) grad p) = 100 on the unit square with p = 0 on its edge, by finite volumes
// on any number of ranks. Reads the coefficients of v from parameters.json, and writes the pressure at 8 x 8
// wells to outputs.txt.
#include <ensift/core/dense.hpp>
#include <ensift/parallel/petsc.hpp>
#include <ensift/parallel/session.hpp>

#include <petscksp.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <numbers>

namespace {

using namespace ensift;
using parallel::check;
using parallel::Owned;

constexpr PetscInt cells = 32;
constexpr PetscInt well_spacing = 4;

/// A cosine series. Standard normal coefficients make v a Gaussian field of unit mean variance, whose
/// covariance is proportional to (9 - Laplacian)^-2.
Matrix log_permeability(const std::vector<double>& coefficients) {
  if (std::ssize(coefficients) != Index{cells} * cells) throw InputError("k needs {} entries", cells * cells);
  Matrix modes(cells, cells);
  Matrix weights(cells, cells);
  for (PetscInt i = 0; i < cells; ++i) {
    for (PetscInt k = 0; k < cells; ++k) {
      modes(i, k) = k == 0 ? 1 : std::numbers::sqrt2 * std::cos(std::numbers::pi * k * (i + 0.5) / cells);
      weights(i, k) = 1 / (9 + std::numbers::pi * std::numbers::pi * (i * i + k * k));
    }
  }
  const Eigen::Map<const Matrix> by_mode(coefficients.data(), cells, cells);
  return modes * weights.normalized().cwiseProduct(by_mode) * modes.transpose();
}

void assemble(const Matrix& permeability, Mat matrix) {
  PetscInt first = 0;
  PetscInt end = 0;
  check(MatGetOwnershipRange(matrix, &first, &end));
  for (PetscInt cell = first; cell < end; ++cell) {
    const double own = permeability(cell);
    for (const auto& [right, up] : {std::pair{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
      const PetscInt x = cell % cells + right;
      const PetscInt y = cell / cells + up;
      const bool inside = x >= 0 && x < cells && y >= 0 && y < cells;
      // The harmonic mean across a face; the edge is half a cell away.
      const double conductance = inside ? 2 / (1 / own + 1 / permeability(x, y)) : 2 * own;
      check(MatSetValue(matrix, cell, cell, conductance, ADD_VALUES));
      if (inside) check(MatSetValue(matrix, cell, x + cells * y, -conductance, ADD_VALUES));
    }
  }
  check(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
  check(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
}

std::vector<double> solve(const parallel::Communicator& comm, const Matrix& permeability) {
  Owned<Mat, MatDestroy> matrix;
  check(MatCreateAIJ(comm.handle(), PETSC_DECIDE, PETSC_DECIDE, cells * cells, cells * cells, 5, nullptr, 4,
                     nullptr, matrix.out()));
  assemble(permeability, matrix.get());
  Owned<Vec, VecDestroy> pressure;
  Owned<Vec, VecDestroy> source;
  check(MatCreateVecs(matrix.get(), pressure.out(), source.out()));
  check(VecSet(source.get(), 100.0 / (cells * cells)));
  Owned<KSP, KSPDestroy> solver;
  check(KSPCreate(comm.handle(), solver.out()));
  check(KSPSetOperators(solver.get(), matrix.get(), matrix.get()));
  check(KSPSetType(solver.get(), KSPCG));
  check(KSPSetTolerances(solver.get(), 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  check(KSPSetErrorIfNotConverged(solver.get(), PETSC_TRUE));
  check(KSPSolve(solver.get(), source.get(), pressure.get()));

  const PetscScalar* values = nullptr;
  check(VecGetArrayRead(pressure.get(), &values));
  std::vector<double> all = comm.concatenate(std::span(values, comm.share(Index{cells} * cells).size()));
  check(VecRestoreArrayRead(pressure.get(), &values));
  return all;
}

}  // namespace

int main() {
  const parallel::Session session;
  return session.run([] {
    const auto comm = parallel::Communicator::world();
    const std::vector<double> coefficients = nlohmann::json::parse(std::ifstream("parameters.json")).at("k");
    const std::vector<double> pressure = solve(comm, log_permeability(coefficients).array().exp());
    if (!comm.is_root()) return;
    std::ofstream outputs("outputs.txt");
    for (PetscInt y = well_spacing / 2; y < cells; y += well_spacing) {
      for (PetscInt x = well_spacing / 2; x < cells; x += well_spacing)
        outputs << fmt::format("{}\n", pressure[x + cells * y]);
    }
  });
}
