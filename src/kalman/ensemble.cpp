#include <ensift/kalman/ensemble.hpp>

#include <algorithm>
#include <cmath>

namespace ensift::kalman {
namespace {

/// Calls `work(first, count)` on blocks of rows that stay in cache at `width` columns, but are tall enough
/// for BLAS.
template <class Work>
void in_row_blocks(Index rows, Index width, const Work& work) {
  const Index height = std::max<Index>(192, (Index{1} << 15U) / std::max<Index>(width, 1));
  for (Index first = 0; first < rows; first += height) work(first, std::min(height, rows - first));
}

/// Rows of this rank's members, less their mean over all ranks.
template <class Scalar>
Eigen::MatrixX<Scalar> row_deviations(const Ensemble& members, Index first, Index count) {
  const auto rows = members.local().middleRows(first, count);
  Vector centre = Vector::Zero(count);
  for (const auto& member : rows.colwise()) centre += member;
  members.comm().sum_in_place(centre);
  centre /= static_cast<double>(members.blocks());
  Eigen::MatrixX<Scalar> own(count, rows.cols());
  for (Index j = 0; j < rows.cols(); ++j) own.col(j) = (rows.col(j) - centre).cast<Scalar>();
  return own;
}

template <class Scalar>
void add_combinations_in(Ensemble& members, const MatrixView& local_t) {
  const Eigen::MatrixX<Scalar> t = local_t.cast<Scalar>();
  Eigen::MatrixX<Scalar> change;
  in_row_blocks(members.local().rows(), members.blocks(), [&](Index first, Index count) {
    const std::vector<Scalar> all = members.comm().concatenate(row_deviations<Scalar>(members, first, count));
    change.noalias() = Eigen::MatrixX<Scalar>::Map(all.data(), count, members.blocks()) * t;
    members.local().middleRows(first, count) += change.template cast<double>();
  });
}

}  // namespace

Vector mean(const Ensemble& ensemble) {
  Vector total = Vector::Zero(ensemble.local().rows());
  for (const auto& member : ensemble.local().colwise()) total += member;
  ensemble.comm().sum_in_place(total);
  return total / static_cast<double>(ensemble.blocks());
}

Matrix deviations(const Ensemble& ensemble) { return ensemble.local().colwise() - mean(ensemble); }

Matrix gather_columns(const parallel::Communicator& comm, const MatrixView& local) {
  const std::vector<double> all = comm.concatenate(Matrix(local));
  return Eigen::Map<const Matrix>(all.data(), local.rows(), comm.sum(local.cols()));
}

Matrix inner_products(const parallel::Communicator& comm, const MatrixView& local_a,
                      const MatrixView& local_b) {
  const Index members = comm.sum(local_a.cols());
  Matrix product = Matrix::Zero(members, local_b.cols());
  in_row_blocks(local_a.rows(), members, [&](Index first, Index count) {
    const std::vector<double> all = comm.concatenate(Matrix(local_a.middleRows(first, count)));
    product.noalias() +=
        Eigen::Map<const Matrix>(all.data(), count, members).transpose() * local_b.middleRows(first, count);
  });
  return product;
}

Matrix inner_products(const parallel::Communicator& comm, const MatrixView& local_a) {
  const Index members = comm.sum(local_a.cols());
  Matrix product = Matrix::Zero(members, members);
  in_row_blocks(local_a.rows(), members, [&](Index first, Index count) {
    const std::vector<double> all = comm.concatenate(Matrix(local_a.middleRows(first, count)));
    const parallel::Range own = comm.share(count);
    if (own.size() == 0) return;
    product.selfadjointView<Eigen::Upper>().rankUpdate(
        Eigen::Map<const Matrix>(all.data(), count, members).middleRows(own.begin, own.size()).transpose());
  });
  comm.sum_in_place(product);
  product.triangularView<Eigen::StrictlyLower>() = product.transpose();
  return product;
}

Matrix outer_products(const parallel::Communicator& comm, const MatrixView& local_a,
                      const MatrixView& local_b) {
  Matrix product = local_a * local_b.transpose();
  comm.sum_in_place(product);
  return product;
}

Matrix outer_products(const parallel::Communicator& comm, const MatrixView& local_a) {
  Matrix product = Matrix::Zero(local_a.rows(), local_a.rows());
  if (local_a.size() > 0) product.selfadjointView<Eigen::Upper>().rankUpdate(local_a);
  comm.sum_in_place(product);
  product.triangularView<Eigen::StrictlyLower>() = product.transpose();
  return product;
}

void add_combinations(Ensemble& members, const MatrixView& local_t, Precision precision) {
  precision == Precision::single ? add_combinations_in<float>(members, local_t)
                                 : add_combinations_in<double>(members, local_t);
}

Coupling::Coupling(const parallel::Communicator& comm, Matrix local_a, Matrix local_b)
    // The factors cost two products of width p where T costs one of width J.
    : comm_(comm), factored_(2 * local_a.rows() < comm.sum(local_a.cols())) {
  if (factored_) {
    a_ = std::move(local_a);
    b_ = std::move(local_b);
  } else {
    b_ = inner_products(comm, local_a, local_b);
  }
}

double Coupling::frobenius_norm() const {
  if (!factored_) return std::sqrt(comm_.sum(b_.squaredNorm()));
  // |A'B|^2 = trace(AA' BB')
  const Matrix aa = outer_products(comm_, a_);
  return std::sqrt(std::max(aa.cwiseProduct(outer_products(comm_, b_)).sum(), 0.0));
}

void Coupling::apply(double scale, Ensemble& members, Precision precision) const {
  if (!factored_) return add_combinations(members, scale * b_, precision);
  auto local = members.local();
  in_row_blocks(local.rows(), members.blocks(), [&](Index first, Index count) {
    const Matrix own = row_deviations<double>(members, first, count);
    local.middleRows(first, count).noalias() += scale * outer_products(comm_, own, a_) * b_;
  });
}

}  // namespace ensift::kalman
