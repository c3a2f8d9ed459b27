#include "pieces.hpp"

#include <algorithm>

namespace ensift::models {
namespace {

/// A cubic where the input is smooth, and a straight line beside a jump.
Matrix middles(const Trajectories& data, Index first_input, Index inputs) {
  const auto times = data.samples.col(data.samples.cols() - 1);
  Matrix values = data.samples.middleCols(first_input, inputs);
  for (Index j = 0; j < inputs; ++j) {
    const auto input = data.samples.col(first_input + j);
    const auto slope = [&](Index k) { return (input[k + 1] - input[k]) / (times[k + 1] - times[k]); };
    for (const parallel::Range& segment : data.segments) {
      const auto bend = [&](Index k) {
        k = std::clamp(k, segment.begin + 1, segment.end - 2);
        return (slope(k) - slope(k - 1)) / (times[k + 1] - times[k - 1]);
      };
      for (Index k = segment.begin; k + 1 < segment.end; ++k) {
        values(k, j) = (input[k] + input[k + 1]) / 2;
        if (segment.size() < 3 || bend(k) * bend(k + 1) <= 0) continue;
        const double harmonic_mean = 2 / (1 / bend(k) + 1 / bend(k + 1));
        values(k, j) -= harmonic_mean * std::pow(times[k + 1] - times[k], 2) / 4;
      }
    }
  }
  return values;
}

}  // namespace

Pieces::Pieces(const parallel::Communicator& comm, const Trajectories& data, const OdeSystem& system)
    : data_(data),
      states_(std::ssize(system.states)),
      middles_(middles(data, states_, std::ssize(system.inputs))),
      lanes_(system) {
  for (const parallel::Range& segment : data.segments) {
    const parallel::Partition cuts{segment.size(),
                                   static_cast<int>((segment.size() - 1) / data.piece_length + 1)};
    for (int k = 0; k < cuts.parts; ++k) {
      pieces_.push_back(
          {{segment.begin + cuts.range(k).begin, segment.begin + cuts.range(k).end}, k + 1 < cuts.parts});
    }
  }
  owned_ = comm.share(std::ssize(pieces_));
}

void Pieces::integrate(const Matrix& states, const Vector& constants, const Matrix& offsets,
                       const Visitor& visit) {
  const Index members = offsets.rows();
  const Index inputs = middles_.cols();
  const Index together = std::max<Index>(OdeLanes::best_count / members, 1);
  for (Index first = owned_.begin; first < owned_.end; first += together) {
    const std::span<const Piece> group(&pieces_[first], std::min(together, owned_.end - first));
    const Index count = std::ssize(group);
    Matrix starts = offsets.replicate(count, 1);
    starts.rightCols(constants.size()).rowwise() += constants.transpose();
    for (Index k = 0; k < count; ++k)
      starts.block(k * members, 0, members, states_).rowwise() += states.row(group[k].rows.begin);
    lanes_.start(starts.leftCols(states_), starts.rightCols(constants.size()));

    Matrix paths((data_.piece_length + 1) * states_, starts.rows());
    paths.topRows(states_) = lanes_.states().transpose();
    // The inputs, then time.
    Matrix from(starts.rows(), inputs + 1);
    Matrix to = from;
    Matrix middle(starts.rows(), inputs);
    for (Index step = 1; step <= data_.piece_length; ++step) {
      for (Index k = 0; k < count; ++k) {
        // A piece that is finished stays at its last sample.
        const Index row = std::min(group[k].rows.begin + step - 1, group[k].last());
        const Index next = std::min(row + 1, group[k].last());
        from.middleRows(k * members, members).rowwise() = data_.samples.row(row).tail(inputs + 1);
        to.middleRows(k * members, members).rowwise() = data_.samples.row(next).tail(inputs + 1);
        middle.middleRows(k * members, members).rowwise() = middles_.row(row);
      }
      lanes_.force(from.leftCols(inputs), middle, to.leftCols(inputs));
      lanes_.advance(from.col(inputs), to.col(inputs));
      paths.middleRows(step * states_, states_) = lanes_.states().transpose();
    }
    for (Index k = 0; k < count; ++k) {
      visit(first + k,
            paths.block(0, k * members, (group[k].last() - group[k].rows.begin + 1) * states_, members));
    }
  }
}

}  // namespace ensift::models
