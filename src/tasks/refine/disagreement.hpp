#pragma once

#include <ensift/symbolic/program.hpp>

#include "discovered.hpp"

namespace ensift::tasks {

/// How far the models that the records allow disagree along a new path. Those are the runners-up, by their
/// odds, and the model with any change to its coefficients or any added monomial that the records would not
/// have shown. Paths have the records' columns, and count as means over windows of rows. Not collective.
class Disagreement {
 public:
  /// `reachable` has points that experiments can reach, which set the size of plausible terms.
  Disagreement(const Discovered& found, const MatrixView& reachable);

  /// The rows of the records that make one window.
  [[nodiscard]] Index window() const { return window_; }

  /// What measurements along `path` would teach, in bits, if each row stands for `samples` of them.
  [[nodiscard]] double information(const MatrixView& path, double samples) const;

 private:
  struct Doubt {
    /// The monomials, the model's other terms, then what each runner-up changes.
    symbolic::Program features;
    /// Turns them into independent unit doubts, in units of one sample's noise.
    Matrix whitening;
  };

  Index window_;
  std::vector<Doubt> doubts_;
};

}  // namespace ensift::tasks
