#include <ensift/io/result.hpp>
#include <ensift/io/result_names.hpp>

#include "files.hpp"
#include "result_format.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

namespace ensift::io {
namespace {

using Path = std::filesystem::path;

Path free_name(const std::string& stem, Index number) {
  return number == 1 ? stem + ".result.h5" : fmt::format("{}.result-{}.h5", stem, number);
}

/// Creates `file` unless it exists. Of two runs that try at once, one fails.
bool claim(const Path& file, const Path& reported) {
  if (Descriptor(file, O_WRONLY | O_CREAT | O_EXCL).get() >= 0) return true;
  if (errno != EEXIST) throw file_error(reported, "write");
  return false;
}

Path claim_result(const std::string& stem) {
  for (Index number = 1;; ++number) {
    Path result = free_name(stem, number);
    if (!exists(checkpoint_name(result)) && claim(result, result)) return result;
  }
}

void check_replaceable(const Path& file, const std::vector<Path>& inputs) {
  std::error_code absent;
  if (!exists(file, absent)) return;
  if (std::ranges::any_of(inputs, [&](const Path& input) { return equivalent(file, input, absent); })) {
    throw InputError("{}: is an input of this run; give another name to -o", file.string());
  }
  const bool replaceable =
      is_regular_file(file) && (is_empty(file) || (is_hdf5(file) && Hdf5Reader(file).has(format_dataset)));
  if (!replaceable) {
    throw InputError("{}: exists and is not an ensift result; give another name to -o", file.string());
  }
}

}  // namespace

ResultPlace::ResultPlace(const parallel::Communicator& comm, std::optional<Path> requested, std::string stem,
                         const std::vector<Path>& inputs)
    : requested_(std::move(requested)), stem_(std::move(stem)) {
  comm.on_root([&] {
    if (requested_) check_replaceable(*requested_, inputs);
    std::filesystem::remove(create_draft());
  });
}

Path ResultPlace::first_choice() const { return requested_.value_or(free_name(stem_, 1)); }

Path ResultPlace::create_draft() const {
  const Path result = first_choice();
  for (Index number = 1;; ++number) {
    Path draft = fmt::format("{}.{}-{}.partial", result.string(), getpid(), number);
    if (claim(draft, result)) return draft;
  }
}

Path ResultPlace::publish(const Path& draft) const {
  if (fsync(Descriptor(draft, O_WRONLY).get()) != 0) throw file_error(first_choice(), "write");
  Path result = requested_ ? *requested_ : claim_result(stem_);
  if (std::rename(draft.c_str(), result.c_str()) != 0) throw file_error(result, "write");
  // The new name lasts through a power cut only once its folder is synced too.
  fsync(Descriptor(absolute(result).parent_path(), O_RDONLY).get());
  return result;
}

Path checkpoint_name(Path result) {
  if (result.extension() == ".h5") result.replace_extension();
  return result += ".checkpoint.h5";
}

Path claim_checkpoint(const std::string& stem) {
  for (Index number = 1;; ++number) {
    Path result = free_name(stem, number);
    if (!exists(result) && claim(checkpoint_name(result), result)) return result;
  }
}

void remove_drafts(const Path& file) {
  const std::string prefix = file.filename().string() + ".";
  std::error_code harmless;
  for (const Path& entry : std::filesystem::directory_iterator(absolute(file).parent_path(), harmless)) {
    const std::string name = entry.stem();
    if (entry.extension() == ".partial" && name.starts_with(prefix) &&
        name.find_first_not_of("0123456789-", prefix.size()) == std::string::npos) {
      std::filesystem::remove(entry, harmless);
    }
  }
}

Hdf5Reader open_result(const Path& file, const std::vector<std::string>& commands) {
  const auto no_result = [&] { return InputError("{}: is not an ensift result", file.string()); };
  if (!is_hdf5(file)) throw no_result();
  Hdf5Reader result(file);
  if (!result.has(format_dataset) || !result.shape(format_dataset).empty()) throw no_result();
  if (const Index format = result.read<Index>(format_dataset).front(); format > format_version) {
    throw InputError("{}: has result format {}, and this ensift reads up to {}; use ensift {} or later",
                     file.string(), format, format_version, result.text("version"));
  }
  if (const std::string command = result.text("command"); std::ranges::count(commands, command) == 0) {
    throw InputError("{}: is a result of '{}', but one of '{}' is needed", file.string(), command,
                     fmt::join(commands, "' or '"));
  }
  return result;
}

}  // namespace ensift::io
