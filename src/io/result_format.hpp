#pragma once

#include <ensift/core/index.hpp>

namespace ensift::io {

/// The dataset that marks a file as a result, and the version that it holds (docs/result-format.md).
inline constexpr const char* format_dataset = "ensift_format";
inline constexpr Index format_version = 1;

}  // namespace ensift::io
