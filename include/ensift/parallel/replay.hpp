#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/parallel/communicator.hpp>

#include <map>

// A search whose state is spread through a deep call stack resumes by running again, with the results of its
// costly passes given back to it. Like signals and PETSc's log stages, this belongs to the process.
namespace ensift::parallel {

/// The same on every rank.
using PassResult = std::vector<Matrix>;

/// Collective. What `pass` gives, now or in the run that is being resumed. `key` says what it computes. It
/// must have no other lasting effect, unless through a replayable pass of its own.
PassResult replayable(const Communicator& comm, const std::string& key,
                      const std::function<PassResult()>& pass);

/// Collective. A point at which the job may save its passes, or end with an exception.
void safe_point(const Communicator& comm);

/// While it lives, the two calls above act on its ranks. Otherwise, and on a part of them, they only compute.
class Replay {
 public:
  using Results = std::map<std::string, PassResult>;

  /// Passes that take less than `least_seconds` are not worth keeping.
  Replay(const Communicator& comm, Results known, double least_seconds,
         std::function<void(const Results&)> at_safe_point);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay();

 private:
  friend PassResult replayable(const Communicator& comm, const std::string& key,
                               const std::function<PassResult()>& pass);
  friend void safe_point(const Communicator& comm);

  int ranks_;
  Results results_;
  double least_seconds_;
  std::function<void(const Results&)> at_safe_point_;
  /// How often each key has come up, by its hash.
  std::map<std::size_t, Index> occurrences_;
  Index begun_ = 0;
};

}  // namespace ensift::parallel
