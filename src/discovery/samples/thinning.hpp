#pragma once

#include <ensift/discovery/records.hpp>

#include <optional>

namespace ensift::discovery {

/// An instrument that samples far faster than its own filter gives errors that are alike from one sample to
/// the next, and would pass for dynamics. For such records, this keeps every k-th sample, with the least k at
/// which the noise looks white. Nothing for any others.
std::optional<Records> thinned_to_white_noise(const Records& records);

}  // namespace ensift::discovery
