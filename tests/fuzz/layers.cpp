#include <ensift/models/network/architecture.hpp>

#include <sstream>

#include "harness.hpp"

void read_input(std::string_view bytes) {
  std::vector<std::string> layers;
  std::istringstream lines{std::string(bytes)};
  for (std::string line; std::getline(lines, line);) layers.push_back(line);
  if (ensift::models::plan_network(layers, {28, 28, 3}).weight_count() <= 0) {
    throw std::logic_error("a network has no weights");
  }
}
