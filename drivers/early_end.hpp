#pragma once

#include "command.hpp"

#include <ensift/tasks/early_end.hpp>

namespace ensift::drivers {

void describe(const tasks::Stopped& stopped, nlohmann::ordered_json& json);
void describe(const tasks::DryRun& dry_run, int ranks, std::string& text, nlohmann::ordered_json& json);

}  // namespace ensift::drivers
