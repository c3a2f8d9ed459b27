#pragma once

#include <ensift/parallel/communicator.hpp>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// What tells whether a run is given the same input as before.
namespace ensift::io {

/// A key whose value, as TOML spells it, differs between two decks. A missing one is "unset".
struct DeckChange {
  std::string key;
  std::string before;
  std::string after;
};

/// Compares two texts that `Deck::text` gave.
std::vector<DeckChange> deck_changes(std::string_view before, std::string_view after);

/// Collective; each rank reads a part. The file's length and CRC-32.
std::string checksum(const parallel::Communicator& comm, const std::filesystem::path& file);

}  // namespace ensift::io
