#pragma once

#include <exception>

namespace ensift::parallel {

/// Makes SIGUSR1, a scheduler's warning, a request to stop. A run that never asks simply finishes.
void catch_warning_signal();

/// While it lives, SIGUSR1, SIGTERM and SIGINT only request a stop. A second SIGINT ends the process.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();
};

/// Whether this rank has had such a signal. Others may not have.
bool stop_requested();

/// Thrown on every rank by work that gives up in mid-step because a stop was requested.
struct Interrupted : std::exception {};

}  // namespace ensift::parallel
