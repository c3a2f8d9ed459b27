#include "registry.hpp"

#include <ensift/core/errors.hpp>

namespace ensift::kalman {

std::unique_ptr<Method> make_method(std::string_view name, const Problem& problem, const Settings& settings) {
  using Factory = std::unique_ptr<Method> (*)(const Problem&, const Settings&);
  const std::vector<std::pair<std::string, Factory>> methods = {
      {"eki", make_eki},
      {"es", make_es},
      {"layered", make_layered},
  };
  std::vector<std::string> names;
  for (const auto& [known, make] : methods) {
    if (known == name) return make(problem, settings);
    names.push_back(known);
  }
  throw InputError("unknown method '{}'; did you mean '{}'?", name, nearest_name(name, names));
}

}  // namespace ensift::kalman
