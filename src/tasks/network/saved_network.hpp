#pragma once

#include "encoding.hpp"

#include <ensift/io/result.hpp>

namespace ensift::tasks {

/// A trained network, as the group `model` of a result file holds it.
struct SavedNetwork {
  Encoding encoding;
  models::Architecture architecture;
  kalman::SampleLoss loss = kalman::SampleLoss::squared;
  Vector weights;
};

/// As decks and results spell it.
std::string loss_name(kalman::SampleLoss loss);

/// Collective.
void write_network(io::ResultWriter& result, const SavedNetwork& network);
/// Not collective.
SavedNetwork read_network(const io::Hdf5Reader& result);

}  // namespace ensift::tasks
