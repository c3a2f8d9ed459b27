#pragma once

#include <ensift/core/index.hpp>

#include <limits>
#include <string>
#include <vector>

namespace ensift::kalman {

struct Bounds {
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
};

struct Moments {
  double mean = 0;
  double sd = 0;
};

/// What is known of one number before the data, as a map from the coordinate theta in which methods work to
/// the user's units. Under a prior theta is standard normal. Impossible arguments are InputErrors.
class Belief {
 public:
  /// No prior: the data alone decide, within the bounds.
  static Belief guess(double value, Bounds bounds = {});
  /// A prior with these moments: normal, log-normal from one bound, or logit-normal between two. With an `sd`
  /// of zero the number is held fixed.
  static Belief prior(double mean, double sd, Bounds bounds = {});
  /// Log-normal, with two thirds of its mass within `factor` of the median.
  static Belief lognormal(double median, double factor);

  /// The same belief, with the search starting from `value`.
  [[nodiscard]] Belief starting_at(double value) const;

  [[nodiscard]] bool is_fixed() const { return scale_ == 0; }
  [[nodiscard]] bool has_prior() const { return kind_ != Kind::flat; }
  [[nodiscard]] const Bounds& bounds() const { return bounds_; }
  /// The theta that the search starts from.
  [[nodiscard]] double start() const { return start_; }

  /// The number in the user's units, and its derivative by theta.
  [[nodiscard]] double value(double theta) const;
  [[nodiscard]] double slope(double theta) const;
  /// The moments of the value, for a normal theta.
  [[nodiscard]] Moments moments(Moments theta) const;

 private:
  enum class Kind { flat, normal, above, below, between };
  Belief(Kind kind, double location, double scale, Bounds bounds)
      : kind_(kind), location_(location), scale_(scale), bounds_(bounds) {}
  void match_between(Moments wanted);

  Kind kind_;
  double location_;
  double scale_;
  Bounds bounds_;
  double start_ = 0;
};

/// A named number or vector. A model gets the entries of all parameters, one after another.
struct Parameter {
  std::string name;
  std::vector<Belief> entries;
  bool is_vector = false;

  /// `name`, or `name[entry]` in a vector.
  [[nodiscard]] std::string entry_name(Index entry) const;
};

Index entry_count(const std::vector<Parameter>& parameters);
/// The name of every entry, in order.
std::vector<std::string> entry_names(const std::vector<Parameter>& parameters);

}  // namespace ensift::kalman
