#pragma once

#include <string_view>

namespace ensift {

std::string_view version();

}  // namespace ensift
