// The Kalman update for more unknowns than runs. The estimate is theta = start + Z w, for m draws Z from the
// prior, and w minimises |r|^2 + m |w|^2. The responses Y of the residuals to the draws are measured once and
// then corrected by every run (Broyden), so a Gauss-Newton step costs one run instead of an ensemble of them.
// More draws join until the fit reaches the noise level.
#include <ensift/parallel/row_reducer.hpp>

#include <algorithm>
#include <cmath>

#include "quadratic.hpp"
#include "runs.hpp"

namespace ensift::kalman {
namespace {

/// Responses are measured over this share of a draw.
constexpr double probe_width = 0.1;

/// The state holds the "weights" w, and as "responses" Y with one block for each output.
class Subspace : public InversionMethod {
 public:
  explicit Subspace(const Inversion& problem) : InversionMethod(problem) {
    if (problem.precision.minCoeff() == 0 || !problem.noise_known()) {
      throw InputError(
          "with {} unknowns, each needs a prior and the noise must be given; or set ensemble.method = "
          "\"gauss-newton\", which runs the model twice for each unknown at every step",
          problem.unknowns());
    }
  }

  void start(State& state) override {
    run_start(problem(), state);
    state.arrays["weights"] = Vector();
    state.ensembles.emplace("responses", Ensemble(problem().comm, problem().outputs(), 0));
    state.numbers["radius"] = 0.5;
  }

  StepReport step(State& state) override {
    const double before = state.arrays.at("residual").squaredNorm();
    const Index draws = state.arrays.at("weights").rows();
    const Index given = problem().settings.members;
    const bool grow = state.numbers["slopes_stale"] == 0;
    if (draws == 0) {
      add_draws(given > 0 ? given : std::clamp<Index>(problem().outputs(), 32, 128), state);
    } else if (grow) {
      add_draws((draws + 1) / 2, state);
    } else {
      remeasure(state);
    }
    state.numbers["slopes_stale"] = static_cast<double>(!descend(state) && grow);
    describe(state);

    const double after = state.arrays.at("residual").squaredNorm();
    const auto outputs = static_cast<double>(problem().outputs());
    const auto used = static_cast<double>(state.arrays.at("weights").rows());
    state.numbers["stalls"] = after > 0.95 * before ? state.numbers["stalls"] + 1 : 0;
    StepReport report{.loss = before / 2};
    // Morozov's discrepancy principle; with many outputs, allowing for the scatter of their sum.
    if (after <= std::max(outputs, outputs - used + 2 * std::sqrt(2 * outputs))) {
      report.stop = StopReason::converged;
    } else if (state.numbers["stalls"] >= 3 || used > 8 * static_cast<double>(problem().members())) {
      report.stop = StopReason::stalled;
    }
    return report;
  }

  /// The estimate plus its likely errors. Each draw is a truth that the other draws try to recover, and what
  /// they miss of it is such an error; the noise in the data adds the rest. Unlike the spread of an updated
  /// ensemble, this cannot collapse.
  [[nodiscard]] Ensemble ensemble(const State& state) const override {
    const Svd parts = spectrum(state);
    const Index count = parts.v.rows();
    Ensemble members = draws({0, count});
    const parallel::Range own = members.owned();
    // With A = (I + Y'Y / m)^-1, leaving out draw j misses Z A e_j / A_jj, and the noise adds
    // Z (A - A^2)^1/2 xi / sqrt(m).
    const Array kept = 1 / (1 + parts.values.array().square() / static_cast<double>(count));
    Matrix mixes =
        parts.v * kept.matrix().asDiagonal() * parts.v.middleRows(own.begin, own.size()).transpose();
    for (Index j = 0; j < own.size(); ++j) mixes.col(j) /= double{mixes(own.begin + j, j)};
    const Vector scatter = (kept * (1 - kept) / static_cast<double>(count)).sqrt();
    mixes += parts.v * scatter.asDiagonal() * parts.v.transpose() *
             normal_columns(problem().stream(Draw::observations, 0), count, own);
    combine(members, mixes);
    members.local().colwise() += state.estimate - mean(members);
    return members;
  }

 private:
  /// The draws of these numbers, which come from their counters and so are not stored.
  [[nodiscard]] Ensemble draws(parallel::Range numbers) const {
    Ensemble z(problem().comm, numbers.size(), problem().unknowns());
    z.local() = normal_columns(problem().stream(Draw::first_ensemble, 0), problem().unknowns(),
                               {numbers.begin + z.owned().begin, numbers.begin + z.owned().end});
    return z;
  }

  /// Z = Z T, given this rank's columns of T.
  static void combine(Ensemble& z, Matrix mixes) {
    const Vector centre = mean(z);
    const Vector of_centre = mixes.colwise().sum().array() - 1;
    for (Index j = 0; j < mixes.cols(); ++j) --mixes(z.owned().begin + j, j);
    add_combinations(z, mixes);
    z.local().noalias() += centre * of_centre.transpose();
  }

  /// Z w, on every rank.
  [[nodiscard]] Vector combination(const Ensemble& z, const VectorView& weights) const {
    Vector sum = z.local() * weights.segment(z.owned().begin, z.owned().size());
    problem().comm.sum_in_place(sum);
    return sum;
  }

  /// R of [Y r].
  [[nodiscard]] Matrix factor(const State& state) const {
    const Ensemble& responses = state.ensembles.at("responses");
    const Matrix& y = responses.local();
    parallel::RowReducer reducer(y.rows() + 1);
    constexpr Index block = 1024;
    for (Index first = 0; first < y.cols(); first += block) {
      Matrix rows(std::min(block, y.cols() - first), y.rows() + 1);
      rows << y.middleCols(first, rows.rows()).transpose(),
          state.arrays.at("residual").middleRows(responses.owned().begin + first, rows.rows());
      reducer.add(rows);
    }
    return reducer.finish(problem().comm);
  }

  [[nodiscard]] Svd spectrum(const State& state) const {
    const Matrix r = factor(state);
    return svd(r.topLeftCorner(r.rows() - 1, r.rows() - 1));
  }

  /// The response to each of `directions`, as this rank's rows; NaN for a run that failed.
  Matrix probe(Ensemble directions, State& state) const {
    directions.local() = (probe_width * directions.local()).colwise() + state.estimate;
    const Vector residual = state.arrays.at("residual");
    const Runs runs = run(problem(), directions, state, residual.norm());
    if (directions.blocks() > 3) require_survivors(runs);
    const parallel::Range rows = problem().comm.share(residual.size());
    Matrix responses =
        (own_rows(runs.residuals).colwise() - residual.segment(rows.begin, rows.size())) / probe_width;
    for (Index j = 0; j < responses.cols(); ++j) {
      if (!runs.good(j)) responses.col(j).setConstant(std::nan(""));
    }
    return responses;
  }

  /// A draw whose run failed seems to do nothing, so it gets no weight.
  void add_draws(Index count, State& state) const {
    const Index old = state.arrays.at("weights").rows();
    Matrix fresh = probe(draws({old, old + count}), state);
    fresh = fresh.array().isFinite().select(fresh, 0.0);
    if (old == 0) require_variation(problem(), std::sqrt(problem().comm.sum(fresh.squaredNorm())));
    Ensemble responses(problem().comm, problem().outputs(), old + count);
    responses.local().topRows(old) = state.ensembles.at("responses").local();
    responses.local().bottomRows(count) = fresh.transpose();
    state.ensembles.at("responses") = std::move(responses);
    state.arrays["weights"].conservativeResizeLike(Matrix::Zero(old + count, 1));
  }

  /// Measures Y again along the combinations of draws that the data inform.
  void remeasure(State& state) const {
    const Svd parts = spectrum(state);
    const Index count = parts.v.rows();
    const Index informed =
        std::max<Index>(1, (parts.values.array().square() > 0.3 * static_cast<double>(count)).count());
    const Ensemble z = draws({0, count});
    Ensemble directions(problem().comm, informed, problem().unknowns());
    for (Index k = 0; k < informed; ++k) {
      const Vector direction = combination(z, parts.v.col(k));
      if (directions.owned().contains(k)) directions.local().col(k - directions.owned().begin) = direction;
    }
    auto y = state.ensembles.at("responses").local();
    const Matrix errors =
        probe(std::move(directions), state).transpose() - parts.v.leftCols(informed).transpose() * y;
    y += parts.v.leftCols(informed) * errors.array().isFinite().select(errors, 0.0).matrix();
  }

  /// Trust-region steps in w. Returns whether they reached the least loss that these draws allow.
  bool descend(State& state) const {
    const Index count = state.arrays.at("weights").rows();
    const double root = std::sqrt(static_cast<double>(count));
    const Ensemble z = draws({0, count});
    auto y = state.ensembles.at("responses").local();
    // The prior pulls towards zero, not towards the start: |theta|^2 is about m |w + Z' start / m|^2.
    const Vector offset = joined(problem().comm, z.local().transpose() * problem().start) / (root * root);
    double& radius = state.numbers["radius"];
    radius = std::max(radius, 0.25);
    for (int tries = 0, poor = 0; tries < 16 && poor < 3; ++tries) {
      const Vector weights = state.arrays.at("weights");
      const Vector residual = state.arrays.at("residual");
      Matrix system(2 * count, count + 1);
      system << factor(state).topRows(count), root * Matrix::Identity(count, count),
          root * (weights + offset);
      const Quadratic quadratic(system.leftCols(count), system.col(count), Vector::Ones(count));
      if (quadratic.gain() < 0.5) return true;
      const Vector step = quadratic.step(quadratic.damping(radius));
      const Vector expected = residual + joined(problem().comm, y.transpose() * step);
      const Vector theta = state.estimate + combination(z, step);
      const Runs runs = run(problem(), ensemble_of(problem().comm, theta), state, 1e3 * residual.norm());
      double ratio = -1;
      if (runs.good(0)) {
        const Vector found = filled(member_of(runs.residuals, 0), expected);
        const double before = residual.squaredNorm() - root * root * step.dot(step + 2 * (weights + offset));
        ratio = (before - found.squaredNorm()) / (before - expected.squaredNorm());
        // Y += (found - expected) step' / |step|^2, unless the step went far beyond the linear range
        const auto rows = state.ensembles.at("responses").owned();
        if (ratio > -10)
          y += step / step.squaredNorm() * (found - expected).segment(rows.begin, rows.size()).transpose();
        if (ratio > 0) {
          state.estimate = theta;
          state.arrays["weights"] += step;
          state.arrays["residual"] = found;
        }
      }
      if (ratio < 0.25) ++poor;
      if (ratio < 0.25) radius = step.norm() / 2;
      if (ratio > 0.75) radius = std::max(radius, 2 * step.norm());
    }
    return false;
  }

  void describe(State& state) const {
    state.arrays["sd"] = row_deviations(ensemble(state));
    state.arrays["noise"] = Vector::Ones(problem().outputs());
    // The outputs' covariance is Y (m I + Y'Y)^-1 Y'.
    const Svd parts = spectrum(state);
    const Vector widths = (parts.values.array().square() + static_cast<double>(parts.v.rows())).rsqrt();
    const Matrix root = widths.asDiagonal() * parts.v.transpose() * state.ensembles.at("responses").local();
    state.arrays["residual_sd"] = joined(problem().comm, root.colwise().norm());
  }
};

}  // namespace

std::unique_ptr<InversionMethod> make_subspace(const Inversion& problem) {
  return std::make_unique<Subspace>(problem);
}

}  // namespace ensift::kalman
