#pragma once

#include <ensift/discovery/discover.hpp>

#include <nlohmann/json_fwd.hpp>

namespace ensift::drivers {

/// Prints a discovered model, as text and as members of `json`.
void describe(const discovery::Discovery& discovery, std::string& text, nlohmann::ordered_json& json);

}  // namespace ensift::drivers
