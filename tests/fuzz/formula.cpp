#include <ensift/symbolic/text.hpp>

#include "harness.hpp"

void read_input(std::string_view bytes) {
  using namespace ensift::symbolic;
  const Expression formula = parse(bytes);
  const std::string printed = to_string(formula);
  try {
    static_cast<void>(parse(printed));
  } catch (const ensift::InputError& error) {
    throw std::logic_error(fmt::format("'{}' does not parse back: {}", printed, error.what()));
  }
}
