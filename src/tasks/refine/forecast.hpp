#pragma once

#include <ensift/tasks/refine.hpp>

#include "refiner.hpp"

namespace ensift::tasks {

/// Integrates draws of the last state and the coefficients for `duration` past the last sample, with the
/// inputs held at their last values. Not collective.
Forecast forecast(const Candidate& best, const discovery::Records& records, double duration,
                  std::uint64_t seed);

}  // namespace ensift::tasks
