#include "layouts.hpp"

#include <ensift/core/normals.hpp>

#include <cmath>

namespace ensift::kalman {

Matrix normal_columns(RandomStream stream, Index rows, parallel::Range owned) {
  Matrix columns(rows, owned.size());
  Eigen::VectorXf normals(rows);
  for (Index j = 0; j < owned.size(); ++j) {
    stream.member = static_cast<std::uint32_t>(owned.begin + j);
    fill_normal(stream, {normals.data(), normals.data() + rows});
    columns.col(j) = normals.cast<double>();
  }
  return columns;
}

Ensemble ensemble_of(const parallel::Communicator& comm, const MatrixView& columns) {
  Ensemble ensemble(comm, columns.cols(), columns.rows());
  ensemble.local() = columns.middleCols(ensemble.owned().begin, ensemble.owned().size());
  return ensemble;
}

Ensemble copy_of(const Ensemble& ensemble) {
  Ensemble copy(ensemble.comm(), ensemble.blocks(), ensemble.local().rows());
  copy.local() = ensemble.local();
  return copy;
}

Vector member_of(const Ensemble& ensemble, Index member) {
  Vector values(ensemble.local().rows());
  if (ensemble.owned().contains(member)) values = ensemble.local().col(member - ensemble.owned().begin);
  const auto& comm = ensemble.comm();
  comm.broadcast(values, parallel::Partition{ensemble.blocks(), comm.size()}.owner(member));
  return values;
}

Vector row_norms(const parallel::Communicator& comm, const MatrixView& local) {
  Vector squares = Vector::Zero(local.rows());
  for (const auto& column : local.colwise()) squares += column.cwiseAbs2();
  comm.sum_in_place(squares);
  return squares.cwiseSqrt();
}

Vector row_deviations(const Ensemble& ensemble) {
  const Vector centre = mean(ensemble);
  Vector squares = Vector::Zero(centre.size());
  for (const auto& member : ensemble.local().colwise()) squares += (member - centre).cwiseAbs2();
  ensemble.comm().sum_in_place(squares);
  return (squares / static_cast<double>(ensemble.blocks() - 1)).cwiseSqrt();
}

Vector joined(const parallel::Communicator& comm, const Vector& local) {
  return gather_columns(comm, local.transpose()).transpose();
}

}  // namespace ensift::kalman
