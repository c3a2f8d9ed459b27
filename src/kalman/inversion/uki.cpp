// Unscented Kalman inversion: Huang, Huang, Reich and Stuart, "Efficient derivative-free Bayesian inference
// for large-scale inverse problems" (2022). The prior counts as data, and the fixed point of the mean and
// covariance is the posterior's if the model is linear.
#include <cmath>

#include "runs.hpp"

namespace ensift::kalman {
namespace {

/// The state holds the covariance as its "root".
class Uki : public InversionMethod {
 public:
  using InversionMethod::InversionMethod;

  void start(State& state) override {
    run_start(problem(), state);
    state.arrays["sd"] = 0.1 + 0.4 * problem().precision.array();
    state.arrays["root"] = state.arrays["sd"].col(0).asDiagonal();
  }

  StepReport step(State& state) override {
    const auto& comm = problem().comm;
    const Index d = problem().unknowns();
    // The sigma points m and m +- c X, for XX' = 2C
    const double reach = std::min(2.0, std::sqrt(static_cast<double>(d)));
    const Matrix x = std::sqrt(2.0) * state.arrays.at("root");
    Matrix points(d, 2 * d + 1);
    points << reach * x, -reach * x, Vector::Zero(d);
    points.colwise() += state.estimate;
    const Runs runs = run(problem(), ensemble_of(comm, points), state);
    require_survivors(runs);
    const parallel::Range rows = comm.share(problem().outputs());
    Matrix y = repaired(runs, state.arrays.at("residual").middleRows(rows.begin, rows.size()));
    const Vector residual = joined(comm, y.col(2 * d));
    const Vector noise = problem().noise(residual, problem().fitted_freedom(state.arrays.at("sd")));
    y.leftCols(2 * d).colwise() -= Vector(y.col(2 * d));
    if (state.step == 0) require_variation(problem(), std::sqrt(comm.sum(y.leftCols(2 * d).squaredNorm())));

    // In the points' space, with the weights W = 1 / (2 c^2) and twice the noise:
    // A = I + (Y'Y + X'PX) / 2,  m -= X A^-1 (Y'r + X'Pm) / 2,  C = X A^-1 X'
    const double root_weight = 1 / (std::sqrt(2.0) * reach);
    y.leftCols(2 * d) *= root_weight;
    state.arrays["residual_sd"] = joined(comm, y.leftCols(2 * d).rowwise().norm() / std::sqrt(2.0));
    y.array().colwise() /= noise.segment(rows.begin, rows.size()).array();
    points.leftCols(2 * d) = root_weight * (points.leftCols(2 * d).colwise() - state.estimate);
    Matrix products = gram(y);
    comm.sum_in_place(products);
    products = (products + gram(problem().precision.asDiagonal() * points)) / 2;
    const auto [values, vectors] = symmetric_eigen(products.topLeftCorner(2 * d, 2 * d));
    const Matrix half = vectors * (1 + values.array().max(0)).rsqrt().matrix().asDiagonal();
    const Vector pull = half.transpose() * products.col(2 * d).head(2 * d);
    const Matrix wide_root = points.leftCols(2 * d) * half;
    const Vector move = wide_root * pull;
    const Vector sd = wide_root.rowwise().norm();
    const double change = std::max(move.cwiseQuotient(sd).lpNorm<Eigen::Infinity>(),
                                   (state.arrays.at("sd").array() / sd.array() - 1).abs().maxCoeff());

    state.estimate -= move;
    const Matrix factor = triangular_factor(wide_root.transpose());
    state.arrays["root"] = factor.transpose() * factor.diagonal().cwiseSign().asDiagonal();
    state.arrays["sd"] = sd;
    state.arrays["residual"] = residual;
    state.arrays["noise"] = noise;
    StepReport report{.loss = residual.squaredNorm() / 2};
    if (change < 0.01) report.stop = StopReason::converged;
    return report;
  }

 private:
  /// This rank's rows of the residuals. The model is taken to be linear wherever a run or an output is lost.
  static Matrix repaired(const Runs& runs, const VectorView& last_centre) {
    Matrix y = own_rows(runs.residuals);
    const Index d = y.cols() / 2;
    for (Index j = 0; j < y.cols(); ++j) {
      if (!runs.good(j)) y.col(j).setConstant(std::nan(""));
    }
    auto centre = y.col(2 * d);
    for (Index j = 0; j < d; ++j) centre = filled(centre, (y.col(j) + y.col(d + j)) / 2);
    centre = filled(centre, last_centre);
    for (Index j = 0; j < 2 * d; ++j)
      y.col(j) = filled(filled(y.col(j), 2 * centre - y.col((j + d) % (2 * d))), centre);
    return y;
  }
};

}  // namespace

std::unique_ptr<InversionMethod> make_uki(const Inversion& problem) { return std::make_unique<Uki>(problem); }

}  // namespace ensift::kalman
