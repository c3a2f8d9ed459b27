#pragma once

#include <ensift/kalman/parameters.hpp>
#include <ensift/models/ode_lanes.hpp>
#include <ensift/parallel/communicator.hpp>

namespace ensift::models {

/// Noisy samples of all of an ODE's states, the same on every rank.
struct Trajectories {
  /// A row for each sample: the states, the inputs, then time.
  MatrixView samples;
  /// Runs of samples with increasing time and no gap.
  std::vector<parallel::Range> segments;
  /// The steps in a piece, which is integrated from a start of its own.
  Index piece_length = 1;
};

/// An ODE whose constants are to be fitted.
struct Coefficients {
  OdeSystem system;
  Vector values;
  /// For each, a change that would alter the rates entirely.
  Vector scales;
  std::vector<kalman::Bounds> bounds;
  /// Each row a . values = b, with b in the last column.
  Matrix constraints;
};

/// All that is fitted along with the coefficients, on every rank.
struct Path {
  /// The true states at each sample. The rows at which pieces begin are their starts.
  Matrix states;
  /// For each state, the sd of the noise, and the share of its variance that grows with the state's square.
  Vector noise;
  Vector relative_share;
  /// The sd of the gap between one piece's end and the next one's start, in units of the noise. As it falls
  /// to zero, the pieces join into one trajectory.
  double slack = 1;
};

struct ShootingFit {
  Vector coefficients;
  Path path;
  /// Minus twice the log-likelihood, with the starts integrated out; infinite if the model cannot be
  /// followed.
  double deviance = HUGE_VAL;
  /// A square root of the covariance of the last piece's start and the coefficients, in that order.
  Matrix root{};
  Index last_start = 0;
  /// The sum of squares of each state's residuals, and their correlation from one sample to the next.
  Vector squares{};
  double correlation = 0;
  bool converged = false;
  /// Pieces integrated.
  Index evaluations = 0;
};

/// Collective. Maximum likelihood by multiple shooting (Bock, 1981), as an iterated ensemble Kalman smoother.
/// A piece is too short for chaos to matter, so the fit holds on trajectories of any length.
ShootingFit shoot(const parallel::Communicator& comm, const Trajectories& data,
                  const Coefficients& coefficients, Path from);

}  // namespace ensift::models
