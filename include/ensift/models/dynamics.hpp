#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/parallel/block_vector.hpp>
#include <ensift/symbolic/expression.hpp>

#include <functional>
#include <string>
#include <vector>

// Integrates ODEs, and PDEs on periodic grids, with PETSc's TS: by Dormand and Prince's pair, and by an
// implicit method from the moment that the equations prove stiff.
namespace ensift::models {

/// A measured forcing input. Between its samples it follows Akima's spline, which does not ring at a jump;
/// beyond them it keeps its end values.
class Signal {
 public:
  /// `times` rise strictly, and there is at least one.
  Signal(std::string name, Vector times, Vector values);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Vector& times() const { return times_; }
  [[nodiscard]] double at(double time) const;

 private:
  std::string name_;
  Vector times_;
  Vector values_;
  Vector slopes_;
};

/// One period of an evenly spaced axis, without the point that repeats the first.
struct PeriodicAxis {
  /// x, y or z.
  char letter = 'x';
  Vector points;
};

/// d states / d time = rates. On a grid, the rates may hold derivatives (u_x, u_xy, ...) and coordinates.
struct System {
  std::vector<std::string> states;
  std::vector<symbolic::Expression> rates;
  std::string time = "t";
  std::vector<Signal> inputs = {};
  /// Empty for an ODE.
  std::vector<PeriodicAxis> grid = {};

  /// Points are numbered row-major; an ODE has one.
  [[nodiscard]] Index points() const;
  /// A row for each of the points `range`, and a column for each axis.
  [[nodiscard]] Matrix coordinates(parallel::Range range) const;
};

struct Ending {
  /// How many of the times asked for were reached.
  Index reached = 0;
  /// Where the integration ended, and why if that was early.
  double time = 0;
  std::string problem;
  Index steps = 0;
  bool stiff = false;
};

/// The position of a time among those asked for, and the state then: a block for each point.
using StateVisitor = std::function<void(Index, const parallel::BlockVector&)>;

/// Collective. Moves `state` from the first of `times`, which rise or fall strictly, through the others.
/// `tolerance` is relative, for each step. A solution that blows up is no error: it ends early.
Ending integrate(const System& system, parallel::BlockVector& state, const VectorView& times,
                 double tolerance, const StateVisitor& visit);

struct Trajectory {
  /// A row for each time that was reached.
  Matrix states;
  Ending ending;
};

/// Not collective: the calling rank integrates an ODE by itself.
Trajectory simulate_ode(const System& system, const VectorView& start, const VectorView& times,
                        double tolerance = 1e-9);

}  // namespace ensift::models
