#include "command.hpp"

namespace ensift::drivers {

// Each is defined in the file of its name.

std::vector<Command> commands() {
  std::vector<Command> all;
  return all;
}

}  // namespace ensift::drivers
