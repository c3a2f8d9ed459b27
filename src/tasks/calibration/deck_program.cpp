#include <cmath>
#include <fstream>
#include <sstream>

#include "deck_models.hpp"

namespace ensift::tasks {
namespace {

namespace fs = std::filesystem;

models::Template read_template(const Job& job, const fs::path& file) {
  std::string text;
  job.comm.on_root([&] {
    const std::ifstream stream(file, std::ios::binary);
    if (!stream || !is_regular_file(file)) {
      throw job.deck.error("model.templates", fmt::format("names {}, which cannot be read", file.string()));
    }
    text = (std::ostringstream() << stream.rdbuf()).str();
  });
  job.comm.broadcast_resized(text);
  const bool marked = file.extension() == ".template" || file.extension() == ".tmpl";
  return {marked ? file.stem() : file.filename(), text};
}

}  // namespace

models::RunFiles read_run_files(const Job& job, Study& study) {
  const io::Deck& deck = job.deck;
  const Vector& values = study.observations.values;
  models::RunFiles files{.parameters = study.parameters,
                         .outputs = values.size(),
                         .hdf5 = deck.choice("model.format", {"json", "hdf5"}) == "hdf5"};
  for (Index i = 0; i < values.size(); ++i) {
    if (!std::isnan(values[i])) files.observed.push_back(i);
  }
  for (const fs::path& file : deck.get<std::vector<fs::path>>("model.templates", {})) {
    files.templates.push_back(read_template(job, study.inputs.emplace_back(file)));
  }
  for (const fs::path& file : deck.get<std::vector<fs::path>>("model.copy", {})) {
    if (!exists(file))
      throw deck.error("model.copy", fmt::format("names {}, which does not exist", file.string()));
    files.copies.push_back(study.inputs.emplace_back(file.has_filename() ? file : file.parent_path()));
  }
  return files;
}

models::Launch read_launch(const io::Deck& deck) {
  models::Launch launch{.deck_folder = deck.file().parent_path(),
                        .retries = deck.within<Index>("model.retries", 0, 0, 100),
                        .cores = deck.within<Index>("model.cores", 0, 1, 1'000'000),
                        .keep = deck.get("model.keep", false) || deck.get("model.check", false)};
  launch.timeout = deck.within("model.timeout", launch.timeout, 1e-3, launch.timeout);
  const std::vector<std::string> words = deck.words("model.command");
  if (words.empty() || words[0].empty()) throw deck.error("model.command", "is empty");
  if (deck.holds<std::string>("model.command")) {
    launch.script = words[0];
  } else {
    launch.arguments = words;
  }
  launch.slurm = deck.get("model.slurm", words[0].find("srun") != std::string::npos);
  for (const std::string& name : deck.names("parameters")) {
    for (const std::string& word : words) {
      const std::size_t place = word.find(fmt::format("{{{}}}", name));
      if (place == std::string::npos || (place > 0 && word[place - 1] == '$')) continue;
      throw deck.error("model.command",
                       fmt::format("holds {{{}}}, but parameters reach a program only through "
                                   "parameters.json or model.templates",
                                   name));
    }
  }
  return launch;
}

}  // namespace ensift::tasks
