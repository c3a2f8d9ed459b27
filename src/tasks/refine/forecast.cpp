#include "forecast.hpp"

#include <ensift/core/random.hpp>

#include <algorithm>

#include "coefficients.hpp"
#include "discovered.hpp"

namespace ensift::tasks {
namespace {

constexpr Index members = 400;
constexpr Index most_times = 1000;

/// A member that has blown up counts against both ends of the band.
void record_quantiles(const MatrixView& states, Index row, Forecast& forecast) {
  for (Index i = 0; i < states.cols(); ++i) {
    std::vector<double> values(states.col(i).begin(), states.col(i).end());
    const auto lost =
        static_cast<Index>(std::erase_if(values, [](double value) { return !std::isfinite(value); }));
    std::ranges::sort(values);
    const Index outside = members / 40 - lost;
    forecast.median(row, i) = 2 * lost < members ? values[values.size() / 2] : std::nan("");
    forecast.lower(row, i) = outside >= 0 ? values[outside] : -HUGE_VAL;
    forecast.upper(row, i) = outside >= 0 ? values[values.size() - 1 - outside] : HUGE_VAL;
  }
}

}  // namespace

Forecast forecast(const Candidate& best, const discovery::Records& records, double duration,
                  std::uint64_t seed) {
  const models::ShootingFit& fit = best.fit;
  const Index n = records.state_count();
  const Index last = records.samples.rows() - 1;
  Matrix draws(members, fit.root.cols());
  for (Index i = 0; i < draws.size(); ++i) draws(i) = RandomStream{.seed = seed}.normal(i);
  draws = std::sqrt(best.dependence()) * draws * fit.root.transpose();
  draws.leftCols(n).rowwise() += fit.path.states.row(fit.last_start);
  draws.rightCols(fit.coefficients.size()).rowwise() += fit.coefficients.transpose();
  const models::OdeSystem system = coefficients_of(best.model, records, {}).system;
  models::OdeLanes lanes(system);
  lanes.start(draws.leftCols(n), draws.rightCols(fit.coefficients.size()));

  const auto advance = [&](Index row, Index next, double from, double to) {
    const auto inputs = [&](Index at) -> Matrix {
      return records.samples.row(at).segment(n, std::ssize(records.inputs)).replicate(members, 1);
    };
    lanes.force(inputs(row), (inputs(row) + inputs(next)) / 2, inputs(next));
    lanes.advance(Vector::Constant(members, from), Vector::Constant(members, to));
  };
  for (Index row = fit.last_start; row < last; ++row)
    advance(row, row + 1, records.times()[row], records.times()[row + 1]);

  const auto steps =
      static_cast<Index>(std::clamp(std::round(duration / mean_step(records)), 1.0, double{most_times}));
  const Matrix blank(steps + 1, n);
  Forecast result{records.times()[last] + Array::LinSpaced(steps + 1, 0, duration), blank, blank, blank};
  record_quantiles(lanes.states(), 0, result);
  // Where the fit had to leave gaps between its pieces, the model's errors go on adding up in the same way.
  const Index piece = last + 1 - fit.last_start;
  const Array drift = fit.path.slack * fit.path.noise *
                      std::sqrt(duration / (mean_step(records) * static_cast<double>(steps * piece)));
  for (Index step = 1; step <= steps; ++step) {
    Matrix states = lanes.states();
    const RandomStream stream{.seed = seed, .step = static_cast<std::uint32_t>(step)};
    if (fit.path.slack > 0.01) {
      for (Index i = 0; i < states.size(); ++i) states(i) += drift[i / members] * stream.normal(i);
      lanes.start(states, draws.rightCols(fit.coefficients.size()));
    }
    advance(last, last, result.times[step - 1], result.times[step]);
    record_quantiles(lanes.states(), step, result);
  }
  return result;
}

}  // namespace ensift::tasks
