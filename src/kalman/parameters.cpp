#include <ensift/kalman/parameters.hpp>

#include <ensift/core/errors.hpp>

#include <algorithm>
#include <cmath>

namespace ensift::kalman {
namespace {

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

void check_order(Bounds bounds) {
  if (bounds.lower >= bounds.upper) {
    throw InputError("has a lower bound {} that is not below its upper bound {}", bounds.lower, bounds.upper);
  }
}

/// The x in low .. high at which the rising function `excess` is zero.
template <class Function>
double bisect(double low, double high, const Function& excess) {
  for (int halving = 0; halving < 48; ++halving) {
    const double middle = (low + high) / 2;
    (excess(middle) < 0 ? low : high) = middle;
  }
  return (low + high) / 2;
}

}  // namespace

Belief Belief::guess(double value, Bounds bounds) {
  check_order(bounds);
  const double size = value != 0 ? std::abs(value) : 1;
  // A power of two, so that the guess and the bounds survive the map exactly.
  const double scale = std::exp2(std::floor(std::log2(std::min(size, bounds.upper - bounds.lower))));
  return Belief(Kind::flat, 0, scale, bounds).starting_at(value);
}

Belief Belief::prior(double mean, double sd, Bounds bounds) {
  check_order(bounds);
  if (sd < 0) throw InputError("has a negative sd, {}", sd);
  const double room_below = mean - bounds.lower;
  const double room_above = bounds.upper - mean;
  const double room = std::min(room_below, room_above);
  if (room < 0 || (room == 0 && sd > 0)) {
    throw InputError("is impossible: its mean {} is not inside its bounds [{}, {}]", mean, bounds.lower,
                     bounds.upper);
  }
  if (sd == 0 || std::isinf(room)) return {Kind::normal, mean, sd, bounds};
  if (std::isinf(room_below) || std::isinf(room_above)) {
    // exp(N(m, s^2)) has the mean exp(m + s^2 / 2), and the relative variance exp(s^2) - 1.
    const double variance = std::log1p(sd * sd / (room * room));
    return {std::isinf(room_above) ? Kind::above : Kind::below, std::log(room) - variance / 2,
            std::sqrt(variance), bounds};
  }
  // Bhatia and Davis: the limit is reached only with all the mass on the two bounds.
  const double limit = std::sqrt(room_below * room_above);
  if (sd >= 0.95 * limit) {
    throw InputError("is impossible: between {} and {}, a prior with the mean {} needs an sd under {:.3g}",
                     bounds.lower, bounds.upper, mean, 0.95 * limit);
  }
  Belief belief(Kind::between, 0, 1, bounds);
  belief.match_between({mean, sd});
  return belief;
}

void Belief::match_between(Moments wanted) {
  const auto centred = [&](double log_scale) {
    scale_ = std::exp(log_scale);
    location_ = bisect(-300, 300, [&](double location) {
      location_ = location;
      return moments({0, 1}).mean - wanted.mean;
    });
    return moments({0, 1});
  };
  centred(bisect(-30, 3, [&](double log_scale) { return centred(log_scale).sd - wanted.sd; }));
}

Belief Belief::lognormal(double median, double factor) {
  if (median <= 0 || factor <= 1) throw InputError("needs a positive median and a factor above 1");
  return {Kind::above, std::log(median), std::log(factor), {.lower = 0}};
}

Belief Belief::starting_at(double value) const {
  if (is_fixed()) return *this;
  const double below = value - bounds_.lower;
  const double above = bounds_.upper - value;
  double unbounded = value;
  if (kind_ == Kind::above) unbounded = std::log(below);
  if (kind_ == Kind::below) unbounded = std::log(above);
  if (kind_ == Kind::between) unbounded = std::log(below / above);
  if (below < 0 || above < 0 || !std::isfinite(unbounded)) {
    throw InputError("has a guess {} that is not inside its bounds [{}, {}]", value, bounds_.lower,
                     bounds_.upper);
  }
  Belief moved = *this;
  moved.start_ = (unbounded - location_) / scale_;
  return moved;
}

double Belief::value(double theta) const {
  const double x = location_ + scale_ * theta;
  switch (kind_) {
    case Kind::above:
      return bounds_.lower + std::exp(x);
    case Kind::below:
      return bounds_.upper - std::exp(x);
    case Kind::between:
      return std::min(bounds_.upper, bounds_.lower + (bounds_.upper - bounds_.lower) * logistic(x));
    default:
      return std::clamp(x, bounds_.lower, bounds_.upper);
  }
}

double Belief::slope(double theta) const {
  const double x = location_ + scale_ * theta;
  switch (kind_) {
    case Kind::above:
      return scale_ * std::exp(x);
    case Kind::below:
      return -scale_ * std::exp(x);
    case Kind::between:
      return scale_ * (bounds_.upper - bounds_.lower) * logistic(x) * logistic(-x);
    default:
      return scale_;
  }
}

Moments Belief::moments(Moments theta) const {
  const double centre = value(theta.mean);
  if (kind_ == Kind::flat || kind_ == Kind::normal) return {centre, scale_ * theta.sd};
  if (kind_ != Kind::between) {
    const double variance = std::pow(scale_ * theta.sd, 2);
    const double bound = kind_ == Kind::above ? bounds_.lower : bounds_.upper;
    const double distance = slope(theta.mean) / scale_ * std::exp(variance / 2);
    return {bound + distance, std::abs(distance) * std::sqrt(std::expm1(variance))};
  }
  // The trapezoidal rule converges geometrically once its nodes resolve the logistic curve.
  const double spacing = 0.7 / std::clamp(scale_ * theta.sd, 1.0, 30.0);
  const int reach = static_cast<int>(8 / spacing);
  double mass = 0;
  double first = 0;
  double second = 0;
  for (int node = -reach; node <= reach; ++node) {
    const double z = node * spacing;
    const double weight = std::exp(-z * z / 2);
    const double offset = value(theta.mean + theta.sd * z) - centre;
    mass += weight;
    first += weight * offset;
    second += weight * offset * offset;
  }
  return {centre + first / mass, std::sqrt(std::max(0.0, second / mass - std::pow(first / mass, 2)))};
}

std::string Parameter::entry_name(Index entry) const {
  return is_vector ? fmt::format("{}[{}]", name, entry) : name;
}

Index entry_count(const std::vector<Parameter>& parameters) {
  Index count = 0;
  for (const Parameter& parameter : parameters) count += std::ssize(parameter.entries);
  return count;
}

std::vector<std::string> entry_names(const std::vector<Parameter>& parameters) {
  std::vector<std::string> names;
  for (const Parameter& parameter : parameters) {
    for (Index i = 0; i < std::ssize(parameter.entries); ++i) names.push_back(parameter.entry_name(i));
  }
  return names;
}

}  // namespace ensift::kalman
