#pragma once

#include <ensift/core/index.hpp>
#include <ensift/parallel/partition.hpp>

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace ensift::parallel {

/// A group of ranks. Cheap to copy. Everything below `share` is collective.
class Communicator {
 public:
  /// Borrows `handle`, which must outlive the copies.
  explicit Communicator(MPI_Comm handle);
  static Communicator world() { return Communicator(MPI_COMM_WORLD); }
  static Communicator self() { return Communicator(MPI_COMM_SELF); }

  [[nodiscard]] MPI_Comm handle() const { return handle_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_root() const { return rank_ == 0; }
  /// This rank's block of `count` items.
  [[nodiscard]] Range share(Index count) const { return Partition{count, size_}.range(rank_); }

  /// The ranks that give the same `colour`, in their present order.
  [[nodiscard]] Communicator split(int colour) const;
  void barrier() const;

  /// Reductions of a number (int, Index, float, double).
  template <class T>
  [[nodiscard]] T sum(T value) const {
    return reduced(value, MPI_SUM);
  }
  template <class T>
  [[nodiscard]] T max(T value) const {
    return reduced(value, MPI_MAX);
  }
  template <class T>
  [[nodiscard]] T min(T value) const {
    return reduced(value, MPI_MIN);
  }
  [[nodiscard]] bool any(bool flag) const { return max(static_cast<int>(flag)) != 0; }

  /// Entrywise reductions of a contiguous container (vector, span, Eigen matrix) of one size on all ranks.
  template <class Container>
  void sum_in_place(Container&& values) const {
    reduce(values.data(), values.size(), MPI_SUM);
  }
  template <class Container>
  void max_in_place(Container&& values) const {
    reduce(values.data(), values.size(), MPI_MAX);
  }

  /// Gives every rank the entries of `root`, in a contiguous container that is sized already.
  template <class Container>
  void broadcast(Container&& values, int root = 0) const {
    broadcast_bytes(values.data(), values.size() * sizeof(*values.data()), root);
  }
  /// The same for a string or vector whose length only `root` knows.
  template <class Container>
  void broadcast_resized(Container& values, int root = 0) const {
    std::size_t count = values.size();
    broadcast_bytes(&count, sizeof count, root);
    values.resize(count);
    broadcast(values, root);
  }

  /// Every rank's entries, one rank after another, on every rank.
  template <class Container>
  [[nodiscard]] auto concatenate(const Container& local) const {
    using Entry = std::remove_cvref_t<decltype(*local.data())>;
    static_assert(std::is_trivially_copyable_v<Entry>);
    std::vector<Entry> all(sum(static_cast<Index>(local.size())));
    gather_entries(local.data(), local.size(), sizeof(Entry), all.data());
    return all;
  }

  /// Sends a contiguous container to one rank, which must `receive` it into one of the same size.
  template <class Container>
  void send(const Container& values, int to) const {
    send_bytes(values.data(), values.size() * sizeof(*values.data()), to);
  }
  template <class Container>
  void receive(Container& values, int from) const {
    receive_bytes(values.data(), values.size() * sizeof(*values.data()), from);
  }

  /// Runs `local_work`, which must not communicate. If it throws an `Error` on any rank, all ranks throw
  /// the lowest such rank's.
  void agree(const std::function<void()>& local_work) const;
  /// `agree` for work that the root alone does.
  void on_root(const std::function<void()>& work) const;

 private:
  template <class T>
  T reduced(T value, MPI_Op operation) const {
    reduce(&value, 1, operation);
    return value;
  }
  template <class T>
  void reduce(T* values, std::size_t count, MPI_Op operation) const;
  void broadcast_bytes(void* bytes, std::size_t count, int root) const;
  void gather_entries(const void* local, std::size_t count, std::size_t entry_bytes, void* all) const;
  void send_bytes(const void* bytes, std::size_t count, int to) const;
  void receive_bytes(void* bytes, std::size_t count, int from) const;

  MPI_Comm handle_;
  std::shared_ptr<MPI_Comm> owned_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace ensift::parallel
