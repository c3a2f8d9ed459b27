#pragma once

#include <chrono>
#include <string_view>

namespace ensift {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Shows how far a run has come, on standard error: one line redrawn in place on a terminal, and plain
/// lines some seconds apart in a log.
class Progress {
 public:
  /// Only one rank should be `visible`.
  explicit Progress(bool visible);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// `fraction` of the work is done; `status` says where it stands. Cheap enough to call at every step.
  void update(double fraction, std::string_view status);

 private:
  bool visible_;
  bool terminal_;
  bool drawn_ = false;
  double last_shown_ = 0;
  Stopwatch clock_;
};

}  // namespace ensift
