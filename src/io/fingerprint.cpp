#include <ensift/io/fingerprint.hpp>

#include "deck_key.hpp"
#include "files.hpp"

#include <toml++/toml.h>
#include <zlib.h>

#include <fstream>
#include <sstream>

namespace ensift::io {
namespace {

std::string one_line(const toml::node* node) {
  if (node == nullptr) return "unset";
  std::ostringstream text;
  text << toml::toml_formatter(*node, toml::format_flags::allow_unicode_strings);
  std::string line = text.str();
  std::erase(line, '\n');
  return line;
}

void compare(const toml::node* before, const toml::node* after, const KeyPath& path,
             std::vector<DeckChange>& changes) {
  const auto is_value = [](const toml::node* node) { return node != nullptr && !node->is_table(); };
  if (is_value(before) || is_value(after)) {
    const bool same_number = before != nullptr && after != nullptr && before->type() != after->type() &&
                             before->is_number() && before->value<double>() == after->value<double>();
    if (!same_number && one_line(before) != one_line(after)) {
      changes.push_back({join_key(path), one_line(before), one_line(after)});
    }
    return;
  }
  const toml::table none;
  const toml::table& first = before != nullptr ? *before->as_table() : none;
  const toml::table& second = after != nullptr ? *after->as_table() : none;
  const auto descend = [&](std::string_view name) {
    KeyPath inner = path;
    inner.emplace_back(name);
    compare(first.get(name), second.get(name), inner, changes);
  };
  for (const auto& [name, value] : first) descend(name.str());
  for (const auto& [name, value] : second) {
    if (!first.contains(name.str())) descend(name.str());
  }
}

}  // namespace

std::vector<DeckChange> deck_changes(std::string_view before, std::string_view after) {
  std::vector<DeckChange> changes;
  try {
    const toml::table first = toml::parse(before);
    const toml::table second = toml::parse(after);
    compare(&first, &second, {}, changes);
  } catch (const toml::parse_error& fault) {
    throw InputError("a stored deck is damaged: {}", fault.description());
  }
  return changes;
}

std::string checksum(const parallel::Communicator& comm, const std::filesystem::path& file) {
  Index length = 0;
  uLong crc = 0;
  comm.agree([&] {
    check_readable(file);
    const parallel::Range own = comm.share(static_cast<Index>(file_size(file)));
    std::ifstream stream(file, std::ios::binary);
    stream.seekg(own.begin);
    std::vector<char> block(1U << 20U);
    for (; length < own.size(); length += stream.gcount()) {
      if (!stream.read(block.data(), std::min(std::ssize(block), own.size() - length))) {
        throw file_error(file, "read");
      }
      crc = crc32_z(crc, reinterpret_cast<const Bytef*>(block.data()), stream.gcount());
    }
  });
  const Indices parts = comm.concatenate(Indices{static_cast<Index>(crc), length});
  crc = 0;
  for (std::size_t i = 0; i < parts.size(); i += 2) crc = crc32_combine(crc, parts[i], parts[i + 1]);
  return fmt::format("{} bytes, CRC-32 {:08x}", comm.sum(length), crc);
}

}  // namespace ensift::io
