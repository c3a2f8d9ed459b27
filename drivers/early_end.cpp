#include "early_end.hpp"

#include <nlohmann/json.hpp>

namespace ensift::drivers {

void describe(const tasks::Stopped& stopped, nlohmann::ordered_json& json) {
  fmt::print(stderr, "stopped by a signal; wrote {}\nto go on, repeat the command with --resume -o {}\n",
             stopped.checkpoint.string(), stopped.result.string());
  json["stopped"] = "signal";
  json["checkpoint"] = stopped.checkpoint.string();
}

void describe(const tasks::DryRun& dry_run, int ranks, std::string& text, nlohmann::ordered_json& json) {
  const tasks::Plan& plan = dry_run.plan;
  Indices shares;
  for (int rank = 0; rank < ranks; ++rank) {
    shares.push_back(parallel::Partition{plan.count, ranks}.range(rank).size());
  }
  text = fmt::format(
      "{}\npartition: {} {} on {} rank{}, {}{} each\nmemory: about {:.0f} MB a rank, of {:.0f} MB at hand\n",
      plan.problem, plan.count, plan.items, ranks, ranks == 1 ? "" : "s",
      shares.back() == shares.front() ? "" : fmt::format("{} or ", shares.back()), shares.front(),
      dry_run.rank_bytes / 1e6, dry_run.bytes_at_hand / 1e6);
  json["problem"] = plan.problem;
  json["ranks"] = ranks;
  json["partition"][plan.items] = shares;
  json["bytes_per_rank"] = static_cast<Index>(dry_run.rank_bytes);
  json["bytes_at_hand"] = static_cast<Index>(dry_run.bytes_at_hand);
}

}  // namespace ensift::drivers
