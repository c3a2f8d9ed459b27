#include "checkpoints.hpp"

#include <ensift/io/fingerprint.hpp>
#include <ensift/io/result_names.hpp>
#include <ensift/tasks/early_end.hpp>

#include <fmt/ranges.h>

#include <algorithm>

namespace ensift::tasks {
namespace {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

constexpr double usual_interval = 300;

/// The inputs but for the deck. Of a folder, only the IDX files are data.
std::vector<fs::path> data_among(const std::vector<fs::path>& inputs, const fs::path& deck) {
  std::vector<fs::path> data;
  std::error_code unreadable;
  for (const fs::path& input : inputs) {
    if (input == deck) continue;
    const auto first = std::ssize(data);
    if (!is_directory(input, unreadable)) data.push_back(input);
    for (const fs::path& entry : fs::directory_iterator(input, unreadable)) {
      if (entry.filename().string().find("ubyte") != std::string::npos) data.push_back(entry);
    }
    std::sort(data.begin() + first, data.end());
  }
  return data;
}

fs::file_time_type changed_at(const fs::path& file) {
  std::error_code reported_by_its_reader;
  return last_write_time(file, reported_by_its_reader);
}

}  // namespace

Texts with_checkpoint_keys(Texts keys) {
  keys.emplace_back("checkpoint.seconds");
  return keys;
}

Checkpoints::Checkpoints(const Job& job, std::string_view command, std::string stem,
                         const std::vector<Path>& inputs)
    : job_(job),
      command_(fmt::format("{} checkpoint", command)),
      stem_(std::move(stem)),
      data_(data_among(inputs, job.deck.file())),
      place_(job.comm, job.output, stem_, inputs),
      result_(job.output),
      interval_(job.deck.within("checkpoint.seconds", usual_interval, 0.0, 1e9)),
      wanted_(job.resume) {
  if (job.resume && !result_)
    throw InputError("--resume needs -o, to name the result of the run to continue");
  const auto pipe = std::ranges::find_if(data_, [](const Path& path) {
    std::error_code absent;
    return path == "-" || is_other(path, absent);
  });
  if (job.comm.any(pipe != data_.end())) {
    if (job.resume) throw InputError("--resume needs data in files: a pipe cannot be read again");
    return;
  }
  signals_.emplace();
  std::ranges::transform(data_, std::back_inserter(data_times_), changed_at);
  if (!result_) return;

  const io::ResultPlace is_no_input(job.comm, file(), "", inputs);
  const bool found = job.comm.any(job.comm.is_root() && exists(file()) && !is_empty(file()));
  if (found && job.resume) {
    job.comm.agree([&] { saved_ = io::open_result(file(), {command_}); });
    if (saved_) check_same_job(*saved_);
  }
  if (job.dry_run || !job.comm.is_root()) return;
  io::remove_drafts(file());
  io::remove_drafts(*result_);
  if (!saved_) discard(false);
  if (saved_) {
    fmt::print(stderr, "resuming from {}\n", file().string());
  } else if (found) {
    fmt::print(stderr, "starting afresh; --resume would go on from {}\n", file().string());
  }
}

void Checkpoints::check_same_job(const io::Hdf5Reader& saved) {
  Texts changes;
  for (const auto& [key, before, after] : io::deck_changes(saved.text("deck"), job_.deck.text())) {
    if (key.starts_with("stop.") || key.starts_with("checkpoint.")) continue;
    changes.push_back(fmt::format("{} was {:.80} and is {:.80}", key, before, after));
  }
  if (changes.empty() && saved.texts("checkpoint/parameters") != job_.deck.names("parameters")) {
    changes.emplace_back("the parameters are in another order");
  }
  if (const std::string seed = saved.text("checkpoint/seed"); seed != std::to_string(job_.seed)) {
    changes.push_back(fmt::format("--seed was {} and is {}", seed, job_.seed));
  }
  const Texts before = saved.texts("checkpoint/checksums");
  if (before.size() != data_.size()) {
    changes.push_back(fmt::format("the data were {}", fmt::join(saved.texts("checkpoint/data"), ", ")));
  } else {
    for (std::size_t i = 0; i < data_.size(); ++i) {
      if (before[i] == checksums()[i]) continue;
      changes.push_back(fmt::format("the data in {} have changed", data_[i].string()));
    }
  }
  if (changes.empty()) return;
  throw InputError("cannot resume from {}: {}; restore that, or start afresh without --resume",
                   file().string(), fmt::join(changes, "; "));
}

const Texts& Checkpoints::checksums() {
  for (std::size_t i = checksums_.size(); i < data_.size(); ++i) {
    const bool changed = job_.comm.any(changed_at(data_[i]) != data_times_[i]);
    checksums_.push_back(changed ? "changed during the run" : io::checksum(job_.comm, data_[i]));
  }
  return checksums_;
}

std::optional<io::Hdf5Reader> Checkpoints::take_saved() { return std::exchange(saved_, std::nullopt); }

void Checkpoints::offer(const Contents& contents) {
  if (!signals_) return;
  // A signal may reach one rank alone, and each has a clock of its own.
  enum Need { nothing, saving, stopping };
  const int due = since_saved_.seconds() >= interval_ ? saving : nothing;
  const int need = job_.comm.max(parallel::stop_requested() ? static_cast<int>(stopping) : due);
  if (need != nothing) save(contents);
  if (need == stopping) stop();
}

void Checkpoints::save(const Contents& contents) {
  if (!result_) {
    std::string name;
    job_.comm.on_root([&] { name = io::claim_checkpoint(stem_); });
    job_.comm.broadcast_resized(name);
    result_ = name;
    place_ = io::ResultPlace(job_.comm, result_, stem_, data_);
  }
  io::ResultWriter writer(job_.comm, io::ResultPlace(job_.comm, file(), "", data_), command_, job_.deck,
                          job_.seed);
  writer.write_text("checkpoint/seed", std::to_string(job_.seed));
  writer.write_texts("checkpoint/parameters", job_.deck.names("parameters"));
  writer.write_texts("checkpoint/data", Texts(data_.begin(), data_.end()));
  writer.write_texts("checkpoint/checksums", checksums());
  contents(writer);
  writer.commit();
  job_.comm.on_root([&] { discard(false); });
  since_saved_ = {};
  wanted_ = true;
}

void Checkpoints::stop() const { throw Stopped(file(), result_.value_or("")); }

void Checkpoints::keep(const Contents& contents) {
  kept_ = wanted_;
  if (kept_) save(contents);
}

fs::path Checkpoints::file() const { return io::checkpoint_name(result_.value_or("")); }

fs::path Checkpoints::journal() const { return file().replace_extension("runs"); }

void Checkpoints::discard(bool all) const {
  if (!result_ || !job_.comm.is_root()) return;
  std::error_code harmless;
  // The journal goes first, so that it never outlives the checkpoint that says whose it is.
  fs::remove_all(journal(), harmless);
  if (all) fs::remove(file(), harmless);
}

void Checkpoints::finish() const {
  if (!kept_ && signals_) discard(true);
}

}  // namespace ensift::tasks
