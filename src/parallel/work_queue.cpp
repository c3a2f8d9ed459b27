#include <ensift/parallel/work_queue.hpp>

#include <ensift/core/progress.hpp>

#include <algorithm>
#include <thread>
#include <utility>

namespace ensift::parallel {
namespace {

constexpr int request_tag = 71;
constexpr int item_tag = 72;
constexpr Index no_item = -1;

std::optional<int> sender(const Communicator& comm, int tag) {
  int arrived = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, tag, comm.handle(), &arrived, &status);
  return arrived != 0 ? std::optional(status.MPI_SOURCE) : std::nullopt;
}

void send_item(const Communicator& comm, Index item, int to) {
  MPI_Send(&item, 1, MPI_INT64_T, to, item_tag, comm.handle());
}

}  // namespace

void doze(double waited) {
  std::this_thread::sleep_for(std::chrono::duration<double>(std::clamp(waited / 20, 5e-5, 2e-3)));
}

void WorkQueue::serve() {
  if (!comm_.is_root() || comm_.size() == 1) return;
  while (const auto rank = sender(comm_, request_tag)) {
    MPI_Recv(nullptr, 0, MPI_BYTE, *rank, request_tag, comm_.handle(), MPI_STATUS_IGNORE);
    if (taken_ < count_) {
      send_item(comm_, taken_++, *rank);
    } else {
      ++idle_ranks_;
    }
  }
}

std::optional<Index> WorkQueue::next() {
  if (!std::exchange(started_, true) && comm_.rank() < count_) return comm_.rank();
  const Stopwatch waited;
  if (!comm_.is_root()) {
    MPI_Send(nullptr, 0, MPI_BYTE, 0, request_tag, comm_.handle());
    while (!sender(comm_, item_tag)) doze(waited.seconds());
    Index item = no_item;
    MPI_Recv(&item, 1, MPI_INT64_T, 0, item_tag, comm_.handle(), MPI_STATUS_IGNORE);
    return item == no_item ? std::nullopt : std::optional(item);
  }
  serve();
  if (taken_ < count_) return taken_++;
  while (idle_ranks_ < comm_.size() - 1) {
    doze(waited.seconds());
    serve();
  }
  for (int rank = 1; rank < comm_.size(); ++rank) send_item(comm_, no_item, rank);
  return std::nullopt;
}

}  // namespace ensift::parallel
