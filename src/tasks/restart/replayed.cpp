#include "replayed.hpp"

#include "kalman_state.hpp"

namespace ensift::tasks {
namespace {

using Results = parallel::Replay::Results;

/// Passes that take a smaller share of the interval between checkpoints are simply done again.
constexpr double least_share = 1e-4;

void write_passes(io::ResultWriter& file, const Results& results) {
  std::vector<std::string> names;
  for (const auto& [name, matrices] : results) {
    names.push_back(name);
    for (std::size_t i = 0; i < matrices.size(); ++i) {
      file.write_matrix(fmt::format("passes/{}/{}", name, i), matrices[i]);
    }
  }
  file.write_texts("checkpoint/passes", names);
}

Results read_passes(const io::Hdf5Reader& file) {
  Results results;
  for (const std::string& name : file.texts("checkpoint/passes")) {
    const std::string group = "passes/" + name;
    const std::size_t count = file.datasets(group).size();
    for (std::size_t i = 0; i < count; ++i)
      results[name].push_back(read_matrix(file, fmt::format("{}/{}", group, i)));
  }
  return results;
}

}  // namespace

parallel::Replay replay_passes(const parallel::Communicator& comm, Checkpoints& checkpoints) {
  const std::optional<io::Hdf5Reader> saved = checkpoints.take_saved();
  return {comm, saved ? read_passes(*saved) : Results(), least_share * checkpoints.interval(),
          [&checkpoints](const Results& results) {
            checkpoints.offer([&](io::ResultWriter& file) { write_passes(file, results); });
          }};
}

}  // namespace ensift::tasks
