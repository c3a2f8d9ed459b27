#include <ensift/io/deck.hpp>

#include "harness.hpp"

/// The keys of `--set`. Values and decks are parsed by toml++.
void read_input(std::string_view bytes) {
  ensift::io::Deck deck;
  deck.set_text(bytes, "value");
  if (deck.require<std::string>(bytes) != "value") throw std::logic_error("a key that was set is not found");
  deck.check_keys({"data.file", "parameters.*.guess"});
}
