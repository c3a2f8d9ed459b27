#pragma once

#include <ensift/models/shooting.hpp>

namespace ensift::models {

struct Piece {
  /// The samples that it explains.
  parallel::Range rows;
  /// Whether the next piece starts at sample `rows.end`, up to which this one is then integrated.
  bool joined = false;

  [[nodiscard]] Index last() const { return joined ? rows.end : rows.end - 1; }
};

/// Trajectories cut into pieces, which are split over the ranks. Nothing here communicates.
class Pieces {
 public:
  /// Gets a piece's number and its paths: a column for each member, and in it the states at each sample.
  using Visitor = std::function<void(Index piece, const MatrixView& paths)>;

  /// Borrows `data`.
  Pieces(const parallel::Communicator& comm, const Trajectories& data, const OdeSystem& system);

  [[nodiscard]] const std::vector<Piece>& all() const { return pieces_; }
  [[nodiscard]] parallel::Range owned() const { return owned_; }

  /// Integrates an ensemble over each of this rank's pieces, from that piece's row of `states`. Each row of
  /// `offsets` is a member: what it adds to the start, then to the `constants`.
  void integrate(const Matrix& states, const Vector& constants, const Matrix& offsets, const Visitor& visit);

 private:
  const Trajectories& data_;
  Index states_;
  std::vector<Piece> pieces_;
  parallel::Range owned_;
  /// The inputs halfway from each sample to the next.
  Matrix middles_;
  OdeLanes lanes_;
};

}  // namespace ensift::models
