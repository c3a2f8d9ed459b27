#include <cmath>
#include <map>

#include "study.hpp"

namespace ensift::tasks {
namespace {

using kalman::Belief;

/// One parameter's keys, each with one value or with one for every entry.
class Fields {
 public:
  Fields(const Job& job, const std::string& key, std::vector<std::filesystem::path>& inputs) {
    const io::Deck& deck = job.deck;
    std::optional<io::Table> table;
    if (const auto file = deck.find<std::filesystem::path>(key + ".file")) {
      table = io::read_table(job.comm, inputs.emplace_back(*file));
    }
    size = deck.within<Index>(key + ".size", 0, 1, 1'000'000'000);
    for (const std::string name : {"guess", "mean", "sd", "median", "factor", "lower", "upper", "value"}) {
      const std::string field = fmt::format("{}.{}", key, name);
      if (!deck.has(field)) continue;
      const bool from_column = table && deck.holds<std::string>(field);
      const auto& values = values_[name] = from_column ? table->numbers(deck.require<std::string>(field))
                                                       : deck.require<std::vector<double>>(field);
      if (values.empty() || std::ranges::any_of(values, [](double value) { return std::isnan(value); })) {
        throw deck.error(field, "lacks a value");
      }
      if (deck.holds<double>(field)) continue;
      if (size != 0 && size != std::ssize(values)) {
        throw deck.error(field, fmt::format("has {} entries, but the parameter has {}", values.size(), size));
      }
      size = std::ssize(values);
    }
  }

  [[nodiscard]] bool is_uniform() const {
    return std::ranges::all_of(values_, [](const auto& field) { return field.second.size() == 1; });
  }

  [[nodiscard]] Belief belief(Index entry) const {
    const auto at = [&](const char* name) {
      const auto found = values_.find(name);
      return found == values_.end() ? std::nullopt
                                    : std::optional(found->second[entry % found->second.size()]);
    };
    const auto guess = at("guess");
    const auto started = [&](const Belief& prior) { return guess ? prior.starting_at(*guess) : prior; };
    const kalman::Bounds bounds{at("lower").value_or(kalman::Bounds{}.lower),
                                at("upper").value_or(kalman::Bounds{}.upper)};
    const std::size_t unbounded = values_.size() - values_.count("lower") - values_.count("upper");
    const std::size_t stated = unbounded - values_.count("guess");
    if (at("value") && unbounded == 1) return Belief::prior(*at("value"), 0, bounds);
    if (at("mean") && at("sd") && stated == 2) return started(Belief::prior(*at("mean"), *at("sd"), bounds));
    if (at("median") && at("factor") && stated == 2 && unbounded == values_.size()) {
      return started(Belief::lognormal(*at("median"), *at("factor")));
    }
    if (stated == 0 && (guess || values_.size() == 2)) {
      return Belief::guess(guess.value_or((bounds.lower + bounds.upper) / 2), bounds);
    }
    throw InputError("needs a guess, both bounds, a mean and sd, a median and factor, or a fixed value");
  }

  /// Zero for a single number.
  Index size = 0;

 private:
  std::map<std::string, std::vector<double>, std::less<>> values_;
};

}  // namespace

std::vector<kalman::Parameter> read_parameters(const Job& job, std::vector<std::filesystem::path>& inputs) {
  const io::Deck& deck = job.deck;
  std::vector<kalman::Parameter> parameters;
  for (const std::string& name : deck.names("parameters")) {
    const std::string key = io::Deck::child("parameters", name);
    if (deck.holds<double>(key)) {
      throw deck.error(
          key, fmt::format("must be {{ guess = {0} }} to be fitted, or {{ value = {0} }} to be held fixed",
                           deck.require<double>(key)));
    }
    const Fields fields(job, key, inputs);
    auto& entries = parameters.emplace_back(kalman::Parameter{name, {}, fields.size > 0}).entries;
    try {
      entries.push_back(fields.belief(0));
      if (fields.is_uniform()) entries.resize(std::max<Index>(fields.size, 1), Belief(entries[0]));
      while (std::ssize(entries) < fields.size) entries.push_back(fields.belief(std::ssize(entries)));
    } catch (const InputError& error) {
      throw deck.error(key, fields.is_uniform() ? error.what()
                                                : fmt::format("(entry {}) {}", entries.size(), error.what()));
    }
  }
  if (parameters.empty()) throw deck.error("parameters", "is required");
  return parameters;
}

}  // namespace ensift::tasks
