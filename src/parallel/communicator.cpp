#include <ensift/parallel/communicator.hpp>

#include <ensift/core/errors.hpp>

#include <algorithm>
#include <exception>
#include <limits>
#include <numeric>

namespace ensift::parallel {
namespace {

MPI_Datatype datatype(const int* /*kind*/) { return MPI_INT; }
MPI_Datatype datatype(const Index* /*kind*/) { return MPI_INT64_T; }
MPI_Datatype datatype(const float* /*kind*/) { return MPI_FLOAT; }
MPI_Datatype datatype(const double* /*kind*/) { return MPI_DOUBLE; }

/// MPI counts in int, and a reduction's scratch space is as large as its message.
template <class Call>
void in_pieces(std::size_t count, const Call& call) {
  constexpr std::size_t piece = 1U << 24U;
  for (std::size_t first = 0; first < count; first += piece) {
    call(first, static_cast<int>(std::min(piece, count - first)));
  }
}

}  // namespace

Communicator::Communicator(MPI_Comm handle) : handle_(handle) {
  MPI_Comm_rank(handle_, &rank_);
  MPI_Comm_size(handle_, &size_);
}

Communicator Communicator::split(int colour) const {
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Comm_split(handle_, colour, rank_, &handle);
  Communicator part(handle);
  part.owned_ = {new MPI_Comm(handle), [](MPI_Comm* owned) {
                   // Freeing is collective, so a rank that is unwinding leaves it to MPI_Finalize.
                   if (std::uncaught_exceptions() == 0) MPI_Comm_free(owned);
                   delete owned;
                 }};
  return part;
}

void Communicator::barrier() const { MPI_Barrier(handle_); }

template <class T>
void Communicator::reduce(T* values, std::size_t count, MPI_Op operation) const {
  in_pieces(count, [&](std::size_t first, int size) {
    MPI_Allreduce(MPI_IN_PLACE, values + first, size, datatype(values), operation, handle_);
  });
}
template void Communicator::reduce(int*, std::size_t, MPI_Op) const;
template void Communicator::reduce(Index*, std::size_t, MPI_Op) const;
template void Communicator::reduce(float*, std::size_t, MPI_Op) const;
template void Communicator::reduce(double*, std::size_t, MPI_Op) const;

void Communicator::broadcast_bytes(void* bytes, std::size_t count, int root) const {
  in_pieces(count, [&](std::size_t first, int size) {
    MPI_Bcast(static_cast<char*>(bytes) + first, size, MPI_BYTE, root, handle_);
  });
}

void Communicator::gather_entries(const void* local, std::size_t count, std::size_t entry_bytes,
                                  void* all) const {
  const auto own = static_cast<Index>(count);
  Indices wide_counts(size_);
  MPI_Allgather(&own, 1, MPI_INT64_T, wide_counts.data(), 1, MPI_INT64_T, handle_);
  const Index total = std::reduce(wide_counts.begin(), wide_counts.end());
  if (total > std::numeric_limits<int>::max()) {
    throw SolveError("{} values are too many to gather on every rank; the limit is 2^31 - 1", total);
  }
  const std::vector<int> counts(wide_counts.begin(), wide_counts.end());
  std::vector<int> offsets(size_);
  std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
  MPI_Datatype entry = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(static_cast<int>(entry_bytes), MPI_BYTE, &entry);
  MPI_Type_commit(&entry);
  MPI_Allgatherv(local, counts[rank_], entry, all, counts.data(), offsets.data(), entry, handle_);
  MPI_Type_free(&entry);
}

void Communicator::send_bytes(const void* bytes, std::size_t count, int to) const {
  in_pieces(count, [&](std::size_t first, int size) {
    MPI_Send(static_cast<const char*>(bytes) + first, size, MPI_BYTE, to, 0, handle_);
  });
}

void Communicator::receive_bytes(void* bytes, std::size_t count, int from) const {
  in_pieces(count, [&](std::size_t first, int size) {
    MPI_Recv(static_cast<char*>(bytes) + first, size, MPI_BYTE, from, 0, handle_, MPI_STATUS_IGNORE);
  });
}

void Communicator::agree(const std::function<void()>& local_work) const {
  ExitStatus status = ExitStatus::done;
  std::string message;
  try {
    local_work();
  } catch (const Error& error) {
    status = error.status();
    message = error.what();
  }
  const int first_failed = min(status == ExitStatus::done ? size_ : rank_);
  if (first_failed == size_) return;
  broadcast_bytes(&status, sizeof status, first_failed);
  broadcast_resized(message, first_failed);
  if (status == ExitStatus::bad_input) throw InputError(message);
  throw SolveError(message);
}

void Communicator::on_root(const std::function<void()>& work) const {
  agree([&] {
    if (is_root()) work();
  });
}

}  // namespace ensift::parallel
