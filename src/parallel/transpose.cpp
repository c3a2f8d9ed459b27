#include <ensift/parallel/transpose.hpp>

namespace ensift::parallel {

Matrix own_rows(const BlockVector& blocks) {
  const Communicator& comm = blocks.comm();
  const Matrix& local = blocks.local();
  if (comm.size() == 1) return local;
  const Partition rows{local.rows(), comm.size()};
  const Partition columns{blocks.blocks(), comm.size()};
  Matrix own(rows.range(comm.rank()).size(), blocks.blocks());
  // In each round, every rank meets one partner. The lower one sends first.
  for (int round = 0; round < comm.size(); ++round) {
    const int partner = (round + comm.size() - comm.rank()) % comm.size();
    const Matrix sent = local.middleRows(rows.range(partner).begin, rows.range(partner).size());
    auto received = own.middleCols(columns.range(partner).begin, columns.range(partner).size());
    if (partner == comm.rank()) {
      received = sent;
      continue;
    }
    if (comm.rank() < partner) comm.send(sent, partner);
    comm.receive(received, partner);
    if (comm.rank() > partner) comm.send(sent, partner);
  }
  return own;
}

}  // namespace ensift::parallel
