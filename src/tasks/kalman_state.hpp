#pragma once

#include <ensift/io/result.hpp>
#include <ensift/kalman/state.hpp>

namespace ensift::tasks {

/// Collective. All of a state, as the group `state`. It can be read on any number of ranks.
void write_state(io::ResultWriter& file, const kalman::State& state);
kalman::State read_state(const parallel::Communicator& comm, const io::Hdf5Reader& file);

/// Collective. A dataset with a row for each member.
void write_ensemble(io::ResultWriter& file, std::string_view name, const kalman::Ensemble& ensemble);

/// A dataset with two axes. Not collective.
Matrix read_matrix(const io::Hdf5Reader& file, std::string_view name);

}  // namespace ensift::tasks
