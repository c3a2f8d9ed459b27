#include "arguments.hpp"

#include <ensift/core/progress.hpp>
#include <ensift/parallel/session.hpp>

#include <nlohmann/json.hpp>

namespace ensift::drivers {
namespace {

void run(const Invocation& invocation, const Stopwatch& clock) {
  std::string text;
  auto json = nlohmann::ordered_json::object();
  const tasks::Outcome outcome = invocation.command.run(invocation.job, text, json);
  if (!invocation.job.comm.is_root()) return;

  for (const std::string& warning : outcome.warnings) fmt::print(stderr, "warning: {}\n", warning);
  if (!outcome.result_file.empty()) {
    fmt::print(stderr, "wrote {}\n", outcome.result_file.string());
    json["result"] = outcome.result_file.string();
  }
  json["seconds"] = clock.seconds();
  json["warnings"] = outcome.warnings;
  if (invocation.json) text = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  fmt::print("{}", text);
}

}  // namespace
}  // namespace ensift::drivers

int main(int argc, char** argv) {
  using namespace ensift;
  const Stopwatch clock;
  std::vector<std::string> words(argv + 1, argv + argc);
  const parallel::Session session(drivers::take_petsc_options(words));
  return session.run([&] {
    if (const auto invocation = drivers::parse_arguments(parallel::Communicator::world(), words)) {
      drivers::run(*invocation, clock);
    }
  });
}
