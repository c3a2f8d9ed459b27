#pragma once

#include <ensift/discovery/form.hpp>

namespace ensift::discovery {

/// A function of the variables that is no polynomial, and may have constants inside.
struct Atom {
  Term term;
  /// Values of its constants from which to start fitting them; one empty list if it has none.
  std::vector<std::vector<double>> starts = {{}};
  /// It is offered times every monomial up to this degree.
  int multiplier_degree = 0;
};

/// Trigonometric, exponential, logarithmic, fractional, saturating and rational functions of the variables,
/// each where their ranges allow it.
std::vector<Atom> state_atoms(const std::map<std::string, Extent>& extents);

/// Trends and periodic forcing, up to a frequency that `rows` rows can show.
std::vector<Atom> time_atoms(const std::string& time, const Extent& extent, Index rows);

}  // namespace ensift::discovery
