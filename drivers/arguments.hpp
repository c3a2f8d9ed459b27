#pragma once

#include "command.hpp"

#include <optional>

namespace ensift::drivers {

/// A command line, understood.
struct Invocation {
  Command command;
  tasks::Job job;
  bool json = false;
};

/// Removes PETSc's options from `words` and returns them: everything from the first word with one dash and a
/// long name, such as `-log_view`.
std::vector<std::string> take_petsc_options(std::vector<std::string>& words);

/// Collective, as it reads the deck. Returns nothing if the words only ask for help or the version, which it
/// prints.
std::optional<Invocation> parse_arguments(const parallel::Communicator& comm, std::vector<std::string> words);

}  // namespace ensift::drivers
