#include "kalman_state.hpp"

namespace ensift::tasks {
namespace {

std::vector<std::string> names_in(const io::Hdf5Reader& file, const std::string& group) {
  return file.has(group) ? file.datasets(group) : std::vector<std::string>();
}

}  // namespace

void write_ensemble(io::ResultWriter& file, std::string_view name, const kalman::Ensemble& ensemble) {
  const Matrix& local = ensemble.local();
  file.write_rows<double>(name, {local.data(), local.data() + local.size()}, {local.rows()});
}

Matrix read_matrix(const io::Hdf5Reader& file, std::string_view name) {
  const Indices shape = file.shape(name);
  if (shape.size() != 2) throw InputError("{}: '{}' must have two axes", file.file().string(), name);
  return Eigen::Map<const Matrix>(file.read<double>(name).data(), shape[1], shape[0]).transpose();
}

void write_state(io::ResultWriter& file, const kalman::State& state) {
  file.write_array<Index>("state/counts", Indices{state.step, state.evaluations, state.samples_seen});
  file.write_number("state/seconds", state.seconds);
  file.write_matrix("state/estimate", state.estimate);
  for (const auto& [name, ensemble] : state.ensembles)
    write_ensemble(file, "state/ensembles/" + name, ensemble);
  for (const auto& [name, array] : state.arrays) file.write_matrix("state/arrays/" + name, array);
  for (const auto& [name, number] : state.numbers) file.write_number("state/numbers/" + name, number);
  // The names of series may hold slashes, which make groups.
  std::vector<std::string> names;
  for (const auto& [name, series] : state.history)
    file.write_array<double>("state/history/" + names.emplace_back(name), series);
  file.write_texts("state/series", names);
}

kalman::State read_state(const parallel::Communicator& comm, const io::Hdf5Reader& file) {
  kalman::State state;
  const Indices counts = file.read<Index>("state/counts");
  state.step = counts.at(0);
  state.evaluations = counts.at(1);
  state.samples_seen = counts.at(2);
  state.seconds = file.read<double>("state/seconds").at(0);
  state.estimate = read_matrix(file, "state/estimate").reshaped();
  for (const std::string& name : names_in(file, "state/ensembles")) {
    const std::string dataset = "state/ensembles/" + name;
    const Indices shape = file.shape(dataset);
    kalman::Ensemble ensemble(comm, shape.at(0), shape.at(1));
    comm.agree([&] {
      const parallel::Range own = ensemble.owned();
      std::ranges::copy(file.read<double>(dataset, {own.begin, 0}, {own.size(), shape[1]}),
                        ensemble.local().data());
    });
    state.ensembles.emplace(name, std::move(ensemble));
  }
  for (const std::string& name : names_in(file, "state/arrays")) {
    state.arrays[name] = read_matrix(file, "state/arrays/" + name);
  }
  for (const std::string& name : names_in(file, "state/numbers")) {
    state.numbers[name] = file.read<double>("state/numbers/" + name).at(0);
  }
  for (const std::string& name : file.texts("state/series")) {
    state.history[name] = file.read<double>("state/history/" + name);
  }
  return state;
}

}  // namespace ensift::tasks
