#pragma once

#include <ensift/kalman/ensemble.hpp>

#include <map>
#include <string>
#include <vector>

namespace ensift::kalman {

/// All that a solve carries from one step to the next. A method keeps nothing else, so a state that is saved
/// and loaded again continues to the same result.
struct State {
  /// Steps finished.
  Index step = 0;
  /// Passes of one sample through one set of parameters; for a model without samples, its runs.
  Index evaluations = 0;
  /// Samples drawn, repeats included.
  Index samples_seen = 0;
  double seconds = 0;
  /// The answer so far, on every rank.
  Vector estimate;

  /// The method's own, by name. The ensemble proper, if it is stored, is "members". Arrays and numbers are
  /// the same on every rank.
  std::map<std::string, Ensemble> ensembles;
  std::map<std::string, Matrix> arrays;
  std::map<std::string, double> numbers;

  /// "evaluations", "seconds" and "loss" after each step, and any series that a method or observer adds.
  std::map<std::string, std::vector<double>> history;

  Ensemble& members() { return ensembles.at("members"); }
  [[nodiscard]] const Ensemble& members() const { return ensembles.at("members"); }
};

}  // namespace ensift::kalman
