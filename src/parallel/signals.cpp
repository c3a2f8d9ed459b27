#include <ensift/parallel/signals.hpp>

#include <array>
#include <atomic>
#include <csignal>

namespace ensift::parallel {
namespace {

constexpr std::array<int, 3> stop_signals = {SIGUSR1, SIGTERM, SIGINT};
std::array<struct sigaction, stop_signals.size()> earlier_actions;
std::atomic<bool> requested = false;

void catch_signal(int number, struct sigaction* earlier) {
  struct sigaction action {};
  action.sa_handler = [](int /*number*/) { requested = true; };
  action.sa_flags = static_cast<int>(number == SIGINT ? SA_RESTART | SA_RESETHAND : SA_RESTART);
  sigaction(number, &action, earlier);
}

}  // namespace

void catch_warning_signal() { catch_signal(SIGUSR1, nullptr); }

StopSignals::StopSignals() {
  for (std::size_t i = 0; i < stop_signals.size(); ++i) catch_signal(stop_signals[i], &earlier_actions[i]);
}

StopSignals::~StopSignals() {
  for (std::size_t i = 0; i < stop_signals.size(); ++i) {
    sigaction(stop_signals[i], &earlier_actions[i], nullptr);
  }
  requested = false;
}

bool stop_requested() { return requested; }

}  // namespace ensift::parallel
