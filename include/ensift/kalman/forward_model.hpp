#pragma once

#include <ensift/kalman/ensemble.hpp>

namespace ensift::kalman {

/// The map G from parameters to outputs. It is only ever evaluated, never differentiated.
class ForwardModel {
 public:
  virtual ~ForwardModel() = default;

  [[nodiscard]] virtual Index parameter_count() const = 0;
  [[nodiscard]] virtual Index output_count() const = 0;

  /// Collective. G(u_j) for every member, split over the ranks as the members are. A run that failed leaves
  /// NaN in its member's outputs.
  virtual Ensemble evaluate(const Ensemble& members) = 0;

  /// Collective. A model that is fitted to a few samples at a time moves on to the `size` that follow the
  /// first `position`, and returns how many it got: 0 once a stream has ended. Any other is one sample.
  virtual Index next_batch(Index /*position*/, Index /*size*/) { return 1; }
};

/// A model whose members are evaluated one by one, each on the rank that owns it.
class MemberwiseModel : public ForwardModel {
 public:
  /// G(parameters). Not collective. An `Error` thrown here ends the solve on every rank.
  virtual Vector apply(const VectorView& parameters) = 0;

  Ensemble evaluate(const Ensemble& members) final;
};

}  // namespace ensift::kalman
