#include "linearisation.hpp"

#include <ensift/parallel/row_reducer.hpp>

#include <cmath>
#include <limits>

#include "runs.hpp"

namespace ensift::kalman {

Linearisation::Linearisation(const Inversion& problem, State& state)
    : problem_(problem),
      rows_(problem.comm.share(problem.outputs())),
      residual_(state.arrays.at("residual")) {
  const Index unknowns = problem.unknowns();
  Slopes slopes = measure_slopes(problem, state);
  if (state.step == 0) {
    const Vector changes = slopes.values.colwise().norm().transpose().cwiseProduct(state.arrays.at("widths"));
    require_variation(problem, problem.comm.max(changes.maxCoeff()));
  }
  const Vector sd = state.arrays.contains("sd") ? Vector(state.arrays.at("sd")) : Vector::Ones(unknowns);
  noise_ = problem.noise(residual_, problem.fitted_freedom(sd));
  const auto own_noise = noise_.segment(rows_.begin, rows_.size());
  slopes_ = std::move(slopes.values);
  slopes_.array().colwise() /= own_noise.array();

  // R of [J r; I theta], so that no digits are lost to the normal equations
  parallel::RowReducer reducer(unknowns + 1);
  constexpr Index block = 4096;
  for (Index first = 0; first < rows_.size(); first += block) {
    const Index count = std::min(block, rows_.size() - first);
    const Vector scaled =
        residual_.segment(rows_.begin + first, count).cwiseQuotient(own_noise.segment(first, count));
    reducer.add((Matrix(count, unknowns + 1) << slopes_.middleRows(first, count), scaled).finished());
  }
  if (problem.comm.is_root()) {
    const Matrix known = problem.precision.asDiagonal();
    reducer.add((Matrix(unknowns, unknowns + 1) << known, known * state.estimate).finished());
  }
  const double weight = std::sqrt(noise_.cwiseInverse().squaredNorm() / static_cast<double>(noise_.size()));
  resolve(reducer.finish(problem.comm), weight * slopes.errors);
  const double roughness = weight * slopes.roughness;
  loss_noise_ = roughness * (2 * residual_.cwiseQuotient(noise_).norm() + roughness) /
                std::sqrt(static_cast<double>(noise_.size()));
}

void Linearisation::resolve(const Matrix& factor, const Vector& errors) {
  const Index unknowns = problem_.unknowns();
  const auto r = factor.topLeftCorner(unknowns, unknowns);
  const Vector norms = r.colwise().norm().unaryExpr([](double norm) { return norm > 0 ? norm : 1; });
  const Svd parts = svd(r * norms.cwiseInverse().asDiagonal());
  // A direction is hidden if the errors of the slopes could make all of its response. A prior holds it
  // anyway.
  const Vector doubt = (problem_.precision.array() > 0).select(0.0, errors.cwiseQuotient(norms));
  Vector values = parts.values;
  Vector inverses = Vector::Zero(unknowns);
  Vector hidden = Vector::Zero(unknowns);
  for (Index k = 0; k < unknowns; ++k) {
    if (parts.values[k] > std::max(2 * doubt.cwiseProduct(parts.v.col(k)).norm(), 1e-14)) {
      inverses[k] = 1 / values[k];
    } else {
      values[k] = 0;
      hidden += parts.v.col(k).cwiseAbs2();
    }
  }

  a_ = values.asDiagonal() * parts.v.transpose() * norms.asDiagonal();
  b_ = (values.array() > 0).select(parts.u.transpose() * factor.col(unknowns).head(unknowns), 0.0);
  // C = (A'A)^-1 = root root'
  root_ = norms.cwiseInverse().asDiagonal() * parts.v * inverses.asDiagonal();
  sd_ = (hidden.array() > 1e-4 && problem_.precision.array() == 0)
            .select(std::numeric_limits<double>::infinity(), root_.rowwise().norm());
}

double Linearisation::loss(const Vector& theta, const Vector& residual) const {
  return residual.cwiseQuotient(noise_).squaredNorm() + problem_.precision.dot(theta.cwiseAbs2());
}

double Linearisation::predicted_gain(const Vector& step) const {
  const Vector change = a_ * step;
  return -change.dot(change + 2 * b_);
}

Vector Linearisation::predicted_residual(const Vector& step) const {
  // A rank may have no rows, which BLAS refuses.
  return residual_ + joined(problem_.comm, slopes_.lazyProduct(step)).cwiseProduct(noise_);
}

Vector Linearisation::gradient_of(const Vector& error) const {
  Vector gradient =
      slopes_.transpose().lazyProduct(Vector(error.cwiseQuotient(noise_).segment(rows_.begin, rows_.size())));
  problem_.comm.sum_in_place(gradient);
  return gradient;
}

void Linearisation::describe(State& state) const {
  state.arrays["root"] = root_;
  state.arrays["sd"] = sd_;
  state.arrays["noise"] = noise_;
  state.arrays["residual_sd"] =
      joined(problem_.comm, (slopes_ * root_).rowwise().norm()).cwiseProduct(noise_);
}

}  // namespace ensift::kalman
