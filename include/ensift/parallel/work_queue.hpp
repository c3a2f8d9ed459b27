#pragma once

#include <ensift/parallel/communicator.hpp>

#include <optional>

namespace ensift::parallel {

/// Hands the items 0 .. count - 1 to whichever rank is free. The root keeps the queue, and works too. Waiting
/// ranks sleep, so that they leave their cores to the work.
class WorkQueue {
 public:
  WorkQueue(Communicator comm, Index count) : comm_(std::move(comm)), count_(count), taken_(comm_.size()) {}

  /// Every rank calls this until it gives nothing, which it does once all items are finished.
  std::optional<Index> next();
  /// Answers the ranks that wait. Call it every millisecond or so while working on an item.
  void serve();

 private:
  Communicator comm_;
  Index count_;
  /// Each rank's first item is its own number, which needs no message.
  Index taken_;
  bool started_ = false;
  int idle_ranks_ = 0;
};

/// Sleeps for a small share of the time already `waited`: from 50 microseconds to 2 milliseconds.
void doze(double waited);

}  // namespace ensift::parallel
