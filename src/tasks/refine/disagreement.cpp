#include "disagreement.hpp"

#include <ensift/parallel/row_reducer.hpp>
#include <ensift/symbolic/algebra.hpp>

#include <numbers>

namespace ensift::tasks {
namespace {

using symbolic::Expression;

constexpr std::size_t most_monomials = 150;
/// A term that is not in the model may, beforehand, have this share of the rate's size.
constexpr double plausible_share = 0.3;

/// Up to one degree beyond the model's, and at least cubic, as far as their number allows.
std::vector<Expression> library(const Discovered& found) {
  int highest = 3;
  for (const discovery::Equation& equation : found.discovery.model) {
    for (const auto& fitted : equation.terms)
      highest = std::max(highest, symbolic::monomial_degree(fitted.term.shape).value_or(0) + 1);
  }
  std::vector<std::string> variables = found.records.variables();
  variables.pop_back();
  std::vector<Expression> terms;
  for (int degree = 0; degree <= highest; ++degree) {
    const std::vector<Expression> more = symbolic::monomials(variables, degree);
    if (degree > 1 && terms.size() + more.size() > most_monomials) break;
    terms.insert(terms.end(), more.begin(), more.end());
  }
  return terms;
}

Matrix finite(const Matrix& values) { return values.array().isFinite().select(values, 0.0); }

Array root_mean_squares(const Matrix& values) {
  return finite(values).colwise().norm() / std::sqrt(static_cast<double>(values.rows()));
}

}  // namespace

Disagreement::Disagreement(const Discovered& found, const MatrixView& reachable)
    : window_(std::clamp<Index>(
          samples_per_swing(found.discovery.model, found.records) / 2, 1,
          std::max<Index>(found.records.samples.rows() / std::ssize(found.records.segments) / 8, 1))) {
  const discovery::Records& records = found.records;
  // Averaging keeps the noise in the samples from passing for variety.
  std::vector<Vector> means;
  for (const auto& [begin, end] : records.segments) {
    for (Index first = begin; first + window_ <= end; first += window_)
      means.emplace_back(records.samples.middleRows(first, window_).colwise().mean());
  }
  Matrix seen(std::ssize(means), records.samples.cols());
  for (Index k = 0; k < seen.rows(); ++k) seen.row(k) = means[k];
  const auto window = static_cast<double>(window_);
  const Array spreads = column_spreads(records.samples);
  const std::vector<Expression> monomials = library(found);

  for (Index i = 0; i < records.state_count(); ++i) {
    const discovery::Equation& equation = found.discovery.model[i];
    std::vector<Expression> terms = monomials;
    for (const discovery::FittedTerm& fitted : equation.terms) {
      if (std::ranges::count(monomials, fitted.term.shape) == 0) terms.push_back(fitted.term.formula());
      for (Index c = 0; c < std::ssize(fitted.term.constants); ++c) terms.push_back(fitted.term.slope(c));
    }
    const Index count = std::ssize(terms);
    // A rate is measured as a change of the state over about two windows.
    const double swing = 2 * window * mean_step(records);
    const double noise = std::max({found.discovery.noise[i], 1e-4 * spreads[i], 1e-100}) / swing;
    const double rate = std::max(
        root_mean_squares(symbolic::Program({equation.rate()}, records.variables())(reachable))[0], noise);

    // The posterior's factor: R'R = prior^-1 + window F'F / noise^2
    const symbolic::Program of_terms(terms, records.variables());
    parallel::RowReducer reducer(count);
    reducer.add(Matrix((root_mean_squares(of_terms(reachable)).max(1e-100) / (plausible_share * rate))
                           .matrix()
                           .asDiagonal()));
    constexpr Index block = 4096;
    for (Index first = 0; first < seen.rows(); first += block) {
      reducer.add(finite(of_terms(seen.middleRows(first, std::min(block, seen.rows() - first)))) *
                  (std::sqrt(window) / noise));
    }
    const auto& rivals = found.discovery.reports[i].runners_up;
    Matrix whitening = Matrix::Identity(count + std::ssize(rivals), count + std::ssize(rivals));
    whitening.topLeftCorner(count, count) =
        solve_upper(reducer.finish(parallel::Communicator::self()), Matrix::Identity(count, count));
    for (const auto& [rival, gap] : rivals) {
      // The variance of a choice between two models with these odds.
      const double odds = std::exp(-std::max(gap, 0.0) / 2);
      whitening(std::ssize(terms), std::ssize(terms)) = std::sqrt(odds) / (1 + odds);
      terms.push_back(rival.rate() - equation.rate());
    }
    doubts_.push_back({symbolic::Program(terms, records.variables()), whitening / noise});
  }
}

double Disagreement::information(const MatrixView& path, double samples) const {
  double nats = 0;
  for (const Doubt& doubt : doubts_) {
    // log det(I + D D') / 2, for the differences D between the models' rates
    const Matrix differences = std::sqrt(samples) * finite(doubt.features(path)) * doubt.whitening;
    Matrix stacked(differences.cols() + path.rows(), path.rows());
    stacked << differences.transpose(), Matrix::Identity(path.rows(), path.rows());
    nats += triangular_factor(std::move(stacked)).diagonal().array().abs().log().sum();
  }
  return nats / std::numbers::ln2;
}

}  // namespace ensift::tasks
