#include <ensift/tasks/suggest.hpp>

#include <nlohmann/json.hpp>

#include "command.hpp"

namespace ensift::drivers {
namespace {

tasks::Outcome run(const tasks::Job& job, std::string& text, nlohmann::ordered_json& json) {
  const tasks::Suggestions found = tasks::suggest(job);
  const double median = found.information[found.information.size() / 2];
  text = fmt::format(
      "the best of {} starts for an experiment of length {:.4g}; the median one would teach {:.3g} bits\n",
      found.starts.rows(), found.duration, median);
  for (Index k = 0; k < found.shown; ++k) {
    auto& entry = json["suggestions"][k];
    text += fmt::format("{:8.3g} bits ", found.information[k]);
    for (Index i = 0; i < found.starts.cols(); ++i) {
      text += fmt::format(" {} = {:<10.5g}", found.states[i], found.starts(k, i));
      entry["start"][found.states[i]] = found.starts(k, i);
    }
    text += "\n";
    entry["information"] = found.information[k];
  }
  json["median_information"] = median;
  json["duration"] = found.duration;
  return found;
}

}  // namespace

Command suggest_command() {
  using enum Shortcut::Value;
  return {.name = "suggest",
          .summary = "Rank starting states by how much the next experiment would teach",
          .files = "A result of discover or refine, and perhaps a table of candidate starts",
          .example = "ensift suggest measurements.result.h5 --set 'suggest.range.x=[-3, 3]'",
          .shortcuts = {{"--count", "suggest.count", toml, "How many starts to show (default 5)"},
                        {"--duration", "suggest.duration", toml,
                         "The experiment's length (default: a record's)"}},
          .run = run};
}

}  // namespace ensift::drivers
