#include "shapes/projection.hpp"

#include <ensift/regression/subset_fit.hpp>

namespace ensift::discovery {
namespace {

constexpr int most_steps = 25;
constexpr int most_shortenings = 3;
/// Steps that promise, or bring, less than this share of the RSS are not worth their cost.
constexpr double least_gain = 0.01;

std::optional<Projection> project(Dictionary& dictionary, std::vector<Pick> picks, const Vector& target,
                                  Index& evaluations) {
  const Index count = std::ssize(picks);
  Index slope = count;
  for (const Pick& pick : picks) slope += std::ssize(pick.constants);
  Matrix columns(target.size(), slope);
  slope = count;
  for (Index k = 0; k < count; ++k) {
    const Index constants = std::ssize(picks[k].constants);
    const Matrix values = dictionary.evaluate(picks[k].entry, picks[k].constants);
    columns.col(k) = values.col(0);
    columns.middleCols(std::exchange(slope, slope + constants), constants) = values.rightCols(constants);
    evaluations += constants > 0 ? 1 : 0;
  }
  const regression::SubsetFit fit(columns.leftCols(count), target);
  if (!fit.independent()) return std::nullopt;
  return Projection{std::move(picks), std::move(columns), fit.weights(), fit.rss()};
}

/// `coefficients` are those of the slopes, which stand for weight times change.
std::vector<Pick> stepped(const Dictionary& dictionary, const Projection& from, const Vector& coefficients,
                          double length) {
  std::vector<Pick> picks = from.picks;
  Index slope = std::ssize(picks);
  for (Index k = 0; k < std::ssize(picks); ++k) {
    for (std::size_t c = 0; c < picks[k].constants.size(); ++c) {
      Constant constant = dictionary.entries()[picks[k].entry].term.constants[c];
      constant.value = picks[k].constants[c];
      constant.move(length * coefficients(slope++) / from.weights(k));
      picks[k].constants[c] = constant.value;
    }
  }
  return picks;
}

}  // namespace

std::optional<Projection> fit_constants(Dictionary& dictionary, std::vector<Pick> picks, const Vector& target,
                                        double floor, Index& evaluations) {
  std::optional<Projection> best = project(dictionary, std::move(picks), target, evaluations);
  for (int step = 0; step < most_steps && best && best->columns.cols() > best->weights.size(); ++step) {
    const double before = best->rss;
    const regression::SubsetFit linearised(best->columns, target);
    if (!linearised.independent() || before - linearised.rss() < least_gain * (before + floor)) break;
    for (int shortening = 0; shortening < most_shortenings && best->rss == before; ++shortening) {
      const double length = std::pow(0.3, shortening);
      auto trial =
          project(dictionary, stepped(dictionary, *best, linearised.weights(), length), target, evaluations);
      if (trial && trial->rss < before) best = std::move(trial);
    }
    if (before - best->rss < 3 * least_gain * (before + floor)) break;
  }
  return best;
}

}  // namespace ensift::discovery
