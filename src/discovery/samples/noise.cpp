#include "samples/noise.hpp"

#include <algorithm>
#include <cmath>

#include "samples/stencils.hpp"

namespace ensift::discovery {
namespace {

constexpr Index most_differences = 4000;
constexpr Index difference_order = 8;
/// The median of a squared standard normal.
constexpr double median_square = 0.454936;

struct Differences {
  /// Squared differences, scaled so that each has the noise's variance.
  std::vector<double> squares;
  /// The mean of x^2 under the same weights.
  std::vector<double> sizes;
};

Differences differences_of(const Records& records, const VectorView& column) {
  Differences differences;
  const Index stride = 1 + column.size() / most_differences;
  for (const parallel::Range& segment : records.segments) {
    const Index count = std::min(difference_order + 1, segment.size() / 2 + 2);
    for (Index first = segment.begin; first + count <= segment.end; first += stride) {
      const Vector times = records.times().segment(first, count).array() - records.times()(first);
      const Vector weights = divided_difference(times / times(count - 1)).normalized();
      if (!weights.allFinite()) continue;  // rows with measured rates need not be in order of time
      const auto values = column.segment(first, count).array();
      differences.squares.push_back(std::pow((weights.array() * (values - values(0))).sum(), 2));
      differences.sizes.push_back((weights.array() * values).square().sum());
    }
  }
  return differences;
}

struct ScaleFit {
  double scale;
  double deviance;
};

/// Fits squares = scale * shapes under Student's t, so that the few places where the signal shows count
/// little.
ScaleFit fit_scale(const Array& squares, const Array& shapes, double least_scale) {
  constexpr double freedom = 6;
  Array ratios = squares / shapes;
  std::nth_element(ratios.begin(), ratios.begin() + ratios.size() / 2, ratios.end());
  const double scale = std::max(ratios(ratios.size() / 2) / median_square, least_scale);
  return {scale,
          ((scale * shapes).log() + (freedom + 1) * (squares / (freedom * scale * shapes)).log1p()).sum()};
}

double roughness(const Records& records) {
  double total = 0;
  for (const Noise& noise : noise_of_states(records)) {
    if (noise.level() > 0) total += std::log(noise.level());
  }
  return total;
}

}  // namespace

Array Noise::variances(const VectorView& values) const {
  // Neighbours stand in for the true value: a sample's own error must not set its weight.
  const Index count = values.size();
  Array sizes = values.array().square();
  if (count > 2)
    sizes.segment(1, count - 2) =
        (values.head(count - 2).array().square() + values.tail(count - 2).array().square()) / 2;
  return additive + relative * sizes;
}

Noise estimate_noise(const Records& records, const VectorView& column) {
  Noise noise{.mean_square = column.squaredNorm() / static_cast<double>(column.size()),
              .spread = (column.array() == column(0)).all()
                            ? 0
                            : std::sqrt((column.array() - column.mean()).square().mean())};
  const double least = noise.least_variance();
  noise.additive = least;
  const Differences differences = differences_of(records, column);
  const Eigen::Map<const Array> squares(differences.squares.data(), std::ssize(differences.squares));
  const Eigen::Map<const Array> sizes(differences.sizes.data(), squares.size());
  if (squares.size() == 0 || noise.spread == 0) return noise;

  const ScaleFit even = fit_scale(squares, Array::Ones(squares.size()), least);
  noise.additive = even.scale;
  if (noise.level() < 1e-7 * noise.spread) return noise;
  // Differences overlap, so a better fit must be better by several times the usual margin.
  double best = even.deviance - 40;
  for (const double additive_share : {1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-6, 1e-8}) {
    const double offset = additive_share * noise.mean_square;
    const ScaleFit fit = fit_scale(squares, sizes + offset, least / (noise.mean_square + offset));
    if (fit.deviance < best && fit.scale > 1e-8) {
      best = fit.deviance;
      noise.additive = fit.scale * offset;
      noise.relative = fit.scale;
    }
  }
  return noise;
}

std::vector<Noise> noise_of_states(const Records& records) {
  std::vector<Noise> noise;
  for (Index i = 0; i < records.state_count(); ++i)
    noise.push_back(estimate_noise(records, records.samples.col(i)));
  return noise;
}

void undo_rounding_of_time(Records& records) {
  const Vector stamps = records.times();
  Vector even = stamps;
  for (const parallel::Range& segment : records.segments) {
    // The least-squares line through the stamps.
    const auto times = stamps.segment(segment.begin, segment.size()).array();
    const Array positions =
        Array::LinSpaced(segment.size(), -1, 1) * static_cast<double>(segment.size() - 1) / 2;
    const double step = (positions * (times - times.mean())).sum() / positions.square().sum();
    const Array line = times.mean() + step * positions;
    const double deviation = (times - line).abs().maxCoeff();
    if (deviation > 1e-10 * step && deviation < 0.5 * step)
      even.segment(segment.begin, segment.size()) = line;
  }
  if (even == stamps) return;
  const double on_stamps = roughness(records);
  records.samples.rightCols(1) = even;
  if (roughness(records) >= on_stamps) records.samples.rightCols(1) = stamps;
}

}  // namespace ensift::discovery
