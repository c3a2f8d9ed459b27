#include <ensift/tasks/discover.hpp>

#include "command.hpp"
#include "equations.hpp"

namespace ensift::drivers {

Command discover_command() {
  using enum Shortcut::Value;
  return {
      .name = "discover",
      .summary = "Find the differential equations behind records or fields",
      .files = "CSV or HDF5 data, a deck, or both",
      .example = "ensift discover measurements.csv",
      .shortcuts = {{"--method", "discover.method", text, "auto (default), dual-lasso, stridge or adaptive"},
                    {"--degree", "discover.degree", toml,
                     "Fix the library as the polynomials up to this degree"},
                    {"--time", "data.time", text, "The column that holds time"},
                    {"--inputs", "data.inputs", texts, "Columns that force the system, between commas"}},
      .run = [](const tasks::Job& job, std::string& printed, nlohmann::ordered_json& json) -> tasks::Outcome {
        const tasks::DiscoverOutcome outcome = tasks::discover(job);
        describe(outcome.discovery, printed, json);
        return {outcome.result_file, outcome.warnings};
      },
      .has_dry_run = true};
}

}  // namespace ensift::drivers
