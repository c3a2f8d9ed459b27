#pragma once

#include <ensift/core/errors.hpp>
#include <ensift/core/index.hpp>
#include <ensift/parallel/communicator.hpp>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ensift::io {

/// A run's settings: a TOML file with the command line's overrides laid over it. The same on every rank,
/// so its errors are collective. A key is a dotted path such as `ensemble.members`; a part that holds
/// anything but letters, digits, `_` and `-` is quoted as in TOML (see `child`).
class Deck {
 public:
  /// No settings at all.
  Deck();
  /// Collective. The root reads the file and broadcasts it.
  static Deck read(const parallel::Communicator& comm, const std::filesystem::path& file);
  /// `origin` names the text in messages, and relative paths start in its folder.
  static Deck parse(std::string_view toml, const std::filesystem::path& origin);

  /// Applies `table.key=VALUE`. A value that is not valid TOML is a string. Relative paths that are set
  /// here or by `set_text` start in the working folder.
  void set(std::string_view assignment);
  /// Sets a string, or a list of them, whatever it looks like.
  void set_text(std::string_view key, std::string_view value);
  void set_texts(std::string_view key, const std::vector<std::string>& values);

  /// Refuses the first key that is not `known`, naming its line and the nearest known key. A part `*`
  /// stands for any one name, as in `parameters.*.guess`.
  void check_keys(const std::vector<std::string>& known) const;

  [[nodiscard]] bool has(std::string_view key) const;
  /// Whether the key is there and can be read as a T.
  template <class T>
  [[nodiscard]] bool holds(std::string_view key) const;
  /// T is bool, Index (which takes 1e6 too), double (finite), std::string, std::filesystem::path, or a
  /// std::vector of one of the last four, for which a single value counts as a list of one. A value of
  /// another type is an InputError.
  template <class T>
  [[nodiscard]] std::optional<T> find(std::string_view key) const;
  template <class T>
  [[nodiscard]] T get(std::string_view key, T fallback) const {
    return find<T>(key).value_or(std::move(fallback));
  }
  template <class T>
  [[nodiscard]] T require(std::string_view key) const {
    if (auto value = find<T>(key)) return *std::move(value);
    throw error(key, "is required");
  }
  /// A number (Index or double) in low .. high.
  template <class T>
  [[nodiscard]] T within(std::string_view key, T fallback, T low, T high) const;
  /// One of `choices`; the first if the key is absent.
  [[nodiscard]] std::string choice(std::string_view key, const std::vector<std::string>& choices) const;
  /// A list of strings in which a number stands for its spelling; empty if the key is absent.
  [[nodiscard]] std::vector<std::string> words(std::string_view key) const;

  /// The names directly under a table, in the file's order.
  [[nodiscard]] std::vector<std::string> names(std::string_view table) const;
  /// The key of the entry `name` in `table`, quoted if need be.
  static std::string child(std::string_view table, std::string_view name);

  /// "FILE:LINE: KEY problem", or "command line: KEY problem" for an override.
  [[nodiscard]] InputError error(std::string_view key, std::string_view problem) const;

  /// The file that was read; empty if there is none.
  [[nodiscard]] const std::filesystem::path& file() const;
  /// The settings as TOML, overrides included.
  [[nodiscard]] std::string text() const;

 private:
  struct Contents;
  /// Copied before it is changed, so that a Deck is a value.
  std::shared_ptr<const Contents> contents_;
};

}  // namespace ensift::io
