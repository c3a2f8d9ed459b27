// Each step integrates, over every piece, an ensemble with one member for each state and each coefficient.
// The responses give a linear model, whose smoother moves all starts and the coefficients at once.
#include <ensift/models/shooting.hpp>

#include <ensift/kalman/solve.hpp>
#include <ensift/parallel/replay.hpp>

#include <algorithm>

#include "chain.hpp"
#include "pieces.hpp"

namespace ensift::models {
namespace {

/// How far members lie from the estimate, relative to the states' spread and the coefficients' scales.
constexpr double member_width = 1e-6;
/// Simulated data are trusted to this share of their spread.
constexpr double finest_noise = 1e-8;

/// The states at every sample, and in `gaps` each piece's end less the next one's start.
struct Simulation {
  Matrix states;
  Matrix gaps;
};

/// The estimate is the coefficients. The state's arrays hold the `Path`, and its numbers the "deviance".
class Shooting : public kalman::Method {
 public:
  Shooting(const parallel::Communicator& comm, const Trajectories& data, const Coefficients& coefficients,
           Path from)
      : comm_(comm),
        coefficients_(coefficients),
        from_(std::move(from)),
        n_(from_.states.cols()),
        d_(coefficients.values.size()),
        measured_(data.samples.leftCols(n_)),
        pieces_(comm, data, coefficients.system),
        freedom_(
            std::max(static_cast<double>(measured_.rows() - std::ssize(data.segments)) -
                         static_cast<double>(d_ - coefficients.constraints.rows()) / static_cast<double>(n_),
                     1.0)) {
    size_ = measured_.colwise().norm() / std::sqrt(static_cast<double>(measured_.rows()));
    size_ = (size_ > 0).select(size_, 1.0);
    spread_ = (measured_.rowwise() - measured_.colwise().mean()).colwise().norm() /
              std::sqrt(static_cast<double>(measured_.rows()));
    spread_ = spread_.max(1e-4 * size_);
  }

  void start(kalman::State& state) override {
    state.estimate = coefficients_.values;
    Simulation first = simulate(from_.states, state.estimate, state);
    state.arrays = {{"states", std::move(first.states)},
                    {"gaps", std::move(first.gaps)},
                    {"noise", from_.noise.array().max(finest_noise * spread_)},
                    {"relative_share", from_.relative_share}};
  }

  kalman::StepReport step(kalman::State& state) override {
    Simulation now{state.arrays.at("states"), state.arrays.at("gaps")};
    const Matrix sd = deviations(now.states, state.arrays.at("noise"), state.arrays.at("relative_share"));
    const Matrix gap_sd = gap_deviations(sd);
    const double loss = squares(now, sd, gap_sd).sum();
    if (!std::isfinite(loss)) return {.stop = kalman::StopReason::stalled};
    const Chain::Solution solution = smooth(state, sd, gap_sd);
    if (!solution.starts.allFinite() || !solution.root.allFinite())
      return {.stop = kalman::StopReason::stalled};

    double reached = loss;
    for (double length = longest_step(state.estimate, solution.coefficients); length > 1e-3; length /= 3) {
      Matrix starts = now.states;
      for (Index k = 0; k < std::ssize(pieces_.all()); ++k)
        starts.row(pieces_.all()[k].rows.begin) += length * solution.starts.col(k).transpose();
      const Vector estimate = state.estimate + length * solution.coefficients;
      Simulation trial = simulate(starts, estimate, state);
      const double trial_loss = squares(trial, sd, gap_sd).sum();
      if (!(trial_loss < loss)) continue;
      reached = trial_loss;
      now = std::move(trial);
      state.estimate = estimate;
      break;
    }
    state.numbers["deviance"] =
        reached + 2 * (sd.array().log().sum() + gap_sd.array().log().sum()) + solution.log_determinant;
    state.arrays["root"] = solution.root;

    // While the fit is still moving, its gaps say more about the last step than about the noise.
    const bool settled = loss - reached < 0.1;
    const bool noise_settled = loss - reached < 0.05 * reached && update_noise(now, state);
    state.arrays["states"] = std::move(now.states);
    state.arrays["gaps"] = std::move(now.gaps);
    kalman::StepReport report{.loss = loss / 2};
    if (settled && noise_settled)
      report.stop =
          solution.gain < 1 + 1e-3 * loss ? kalman::StopReason::converged : kalman::StopReason::stalled;
    return report;
  }

  [[nodiscard]] ShootingFit result(const kalman::State& state, bool converged) const {
    ShootingFit fit{state.estimate,
                    {state.arrays.at("states"), state.arrays.at("noise"), state.arrays.at("relative_share"),
                     from_.slack}};
    fit.evaluations = state.evaluations;
    if (state.step == 0) return fit;
    const Matrix residuals = fit.path.states - measured_;
    const Matrix whitened =
        residuals.cwiseQuotient(deviations(fit.path.states, fit.path.noise, fit.path.relative_share));
    const Index pairs = whitened.rows() - 1;
    fit.deviance = state.numbers.at("deviance");
    fit.root = state.arrays.at("root");
    fit.last_start = pieces_.all().back().rows.begin;
    fit.squares = residuals.colwise().squaredNorm();
    fit.correlation = whitened.topRows(pairs).cwiseProduct(whitened.bottomRows(pairs)).sum() /
                      std::max(whitened.squaredNorm(), 1.0);
    fit.converged = converged;
    return fit;
  }

 private:
  Simulation simulate(const Matrix& starts, const Vector& coefficients, kalman::State& state) {
    Simulation simulation{Matrix::Zero(measured_.rows(), n_), Matrix::Zero(std::ssize(pieces_.all()), n_)};
    pieces_.integrate(starts, coefficients, Matrix::Zero(1, n_ + d_), [&](Index k, const MatrixView& path) {
      const auto [rows, joined] = pieces_.all()[k];
      simulation.states.middleRows(rows.begin, rows.size()) =
          Eigen::Map<const Matrix>(path.data(), n_, rows.size()).transpose();
      if (joined) simulation.gaps.row(k) = path.bottomRows(n_).transpose() - starts.row(rows.end);
    });
    comm_.sum_in_place(simulation.states);
    comm_.sum_in_place(simulation.gaps);
    state.evaluations += std::ssize(pieces_.all());
    return simulation;
  }

  /// The noise's variance at each sample of a state, relative to its mean.
  [[nodiscard]] Array shape(const Matrix& states, Index i, double relative_share) const {
    return 1 - relative_share + relative_share * (states.col(i).array() / size_[i]).square();
  }

  [[nodiscard]] Matrix deviations(const Matrix& states, const VectorView& noise,
                                  const VectorView& relative_share) const {
    Matrix sd(states.rows(), n_);
    for (Index i = 0; i < n_; ++i) sd.col(i) = noise[i] * shape(states, i, relative_share[i]).sqrt();
    return sd;
  }

  /// 1 for a piece that has no gap.
  [[nodiscard]] Matrix gap_deviations(const Matrix& sd) const {
    Matrix gap_sd = Matrix::Ones(std::ssize(pieces_.all()), n_);
    for (Index k = 0; k < gap_sd.rows(); ++k) {
      if (pieces_.all()[k].joined) gap_sd.row(k) = from_.slack * sd.row(pieces_.all()[k].rows.end);
    }
    return gap_sd;
  }

  /// For each state, the sum of its squared whitened residuals and gaps.
  [[nodiscard]] Array squares(const Simulation& simulation, const Matrix& sd, const Matrix& gap_sd) const {
    return (simulation.states - measured_).cwiseQuotient(sd).colwise().squaredNorm() +
           simulation.gaps.cwiseQuotient(gap_sd).colwise().squaredNorm();
  }

  Chain::Solution smooth(kalman::State& state, const Matrix& sd, const Matrix& gap_sd) {
    const Index unknowns = n_ + d_;
    const Vector widths = member_width * (Vector(unknowns) << spread_, coefficients_.scales).finished();
    Matrix offsets = Matrix::Zero(unknowns + 1, unknowns);
    offsets.diagonal() = widths;
    // For each piece, the rows of its samples after a QR factorisation, then those of its gap.
    std::vector<double> own_blocks;
    parallel::RowReducer of_coefficients(d_ + 1);
    pieces_.integrate(
        state.arrays.at("states"), state.estimate, offsets, [&](Index k, const MatrixView& paths) {
          const parallel::Range rows = pieces_.all()[k].rows;
          Matrix responses(paths.rows(), unknowns + 1);
          responses << (paths.leftCols(unknowns).colwise() - paths.col(unknowns)) *
                           widths.cwiseInverse().asDiagonal(),
              paths.col(unknowns);
          Matrix samples = responses.topRows(rows.size() * n_);
          samples.col(unknowns) -= measured_.middleRows(rows.begin, rows.size()).transpose().reshaped();
          samples.array().colwise() /=
              Vector(sd.middleRows(rows.begin, rows.size()).transpose().reshaped()).array();
          const Matrix r = triangular_factor(std::move(samples));
          of_coefficients.add(r.block(n_, n_, std::min(d_ + 1, (rows.size() - 1) * n_), d_ + 1));
          Matrix block(2 * n_, unknowns + 1);
          block << r.topRows(n_), responses.bottomRows(n_);
          block.col(unknowns).tail(n_) = state.arrays.at("gaps").row(k);
          block.bottomRows(n_).array().colwise() /= gap_sd.row(k).transpose().array();
          own_blocks.insert(own_blocks.end(), block.data(), block.data() + block.size());
        });
    state.evaluations += std::ssize(pieces_.all()) * (unknowns + 1);

    Chain chain(n_, d_);
    const std::vector<double> blocks = comm_.concatenate(own_blocks);
    for (Index k = 0; k < std::ssize(pieces_.all()); ++k) {
      const Eigen::Map<const Matrix> block(&blocks[k * 2 * n_ * (unknowns + 1)], 2 * n_, unknowns + 1);
      chain.add(block.topRows(n_), block.bottomRows(n_),
                pieces_.all()[k].joined ? Vector(gap_sd.row(k).cwiseInverse()) : Vector());
    }
    chain.add(of_coefficients.finish(comm_));
    chain.add(restraints(state.estimate));
    return chain.solve();
  }

  /// Rows that keep a step within reach where the data leave it free, and that enforce the constraints.
  [[nodiscard]] Matrix restraints(const Vector& estimate) const {
    const Matrix& constraints = coefficients_.constraints;
    Matrix rows = Matrix::Zero(d_ + constraints.rows(), d_ + 1);
    rows.diagonal().head(d_) = (10 * coefficients_.scales).cwiseInverse();
    for (Index k = 0; k < constraints.rows(); ++k) {
      const Vector factors = constraints.row(k).head(d_);
      rows.row(d_ + k) << factors.transpose(), factors.dot(estimate) - constraints(k, d_);
      rows.row(d_ + k) /= 1e-11 * factors.cwiseProduct(coefficients_.scales).norm();
    }
    return rows;
  }

  /// The share of `step`, up to 1, that goes no more than most of the way to any bound.
  [[nodiscard]] double longest_step(const Vector& estimate, const Vector& step) const {
    double length = 1;
    for (Index i = 0; i < d_; ++i) {
      const kalman::Bounds& bounds = coefficients_.bounds[i];
      if (step[i] != 0)
        length =
            std::min(length, 0.8 * ((step[i] > 0 ? bounds.upper : bounds.lower) - estimate[i]) / step[i]);
    }
    return length;
  }

  /// Estimates the noise from the residuals, and returns whether it was about right already.
  bool update_noise(const Simulation& now, kalman::State& state) const {
    Vector shares = state.arrays.at("relative_share");
    const auto count = static_cast<double>(measured_.rows());
    for (Index i = 0; i < n_; ++i) {
      const Array squared = (now.states.col(i) - measured_.col(i)).array().square();
      const auto deviance = [&](double share) {
        const Array variances = shape(now.states, i, share);
        return count * std::log((squared / variances).sum()) + variances.log().sum();
      };
      // Another shape has to win clearly, so that chance does not choose and the choice does not flip.
      double bar = deviance(shares[i]) - 6;
      for (const double share : {0.0, 0.3, 0.6, 0.9, 0.99, 0.999, 0.9999}) {
        if (const double found = deviance(share); found < bar)
          std::tie(bar, shares[i]) = std::pair(found, share);
      }
    }
    const Array before = state.arrays.at("noise");
    const Matrix sd = deviations(now.states, before.matrix(), shares);
    const Array noise =
        (before * (squares(now, sd, gap_deviations(sd)) / freedom_).sqrt()).max(finest_noise * spread_);
    const bool settled = shares == state.arrays.at("relative_share") &&
                         (noise / before - 1).abs().maxCoeff() < 0.2 / std::sqrt(freedom_);
    state.arrays["noise"] = noise;
    state.arrays["relative_share"] = shares;
    return settled;
  }

  parallel::Communicator comm_;
  const Coefficients& coefficients_;
  Path from_;
  Index n_;
  Index d_;
  Matrix measured_;
  Pieces pieces_;
  /// The degrees of freedom of each state's residuals and gaps.
  double freedom_;
  /// Each state's root mean square, and its standard deviation.
  Array size_;
  Array spread_;
};

}  // namespace

ShootingFit shoot(const parallel::Communicator& comm, const Trajectories& data,
                  const Coefficients& coefficients, Path from) {
  Shooting method(comm, data, coefficients, std::move(from));
  kalman::State state;
  const kalman::StopReason reason = solve(comm, method, {.steps = 40}, state, [&](kalman::State& /*state*/) {
    parallel::safe_point(comm);
    return true;
  });
  return method.result(state, reason == kalman::StopReason::converged);
}

}  // namespace ensift::models
