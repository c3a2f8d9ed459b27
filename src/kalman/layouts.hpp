#pragma once

#include <ensift/core/random.hpp>
#include <ensift/kalman/ensemble.hpp>
#include <ensift/parallel/transpose.hpp>

// Ensembles to and from other layouts. All but `normal_columns` is collective.
namespace ensift::kalman {

/// Standard normal columns for the `owned` members, which do not depend on the number of ranks.
Matrix normal_columns(RandomStream stream, Index rows, parallel::Range owned);

/// The ensemble whose members are the columns of a matrix that every rank has.
Ensemble ensemble_of(const parallel::Communicator& comm, const MatrixView& columns);
Ensemble copy_of(const Ensemble& ensemble);

/// One member, on every rank.
Vector member_of(const Ensemble& ensemble, Index member);

/// The norm of each row over all ranks' columns, on every rank.
Vector row_norms(const parallel::Communicator& comm, const MatrixView& local);

/// The standard deviation of each row over the members, on every rank.
Vector row_deviations(const Ensemble& ensemble);

/// All ranks' entries, one rank after another, on every rank.
Vector joined(const parallel::Communicator& comm, const Vector& local);

}  // namespace ensift::kalman
