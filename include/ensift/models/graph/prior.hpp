#pragma once

#include <ensift/kalman/forward_model.hpp>
#include <ensift/kalman/prior.hpp>
#include <ensift/models/graph/graph.hpp>

#include <memory>

// The parameters are one or more fields on a graph's nodes, stored field after field.
namespace ensift::models {

class Precision;

/// What fields were seen to be at some nodes, with independent errors of deviation `noise`.
struct NodeObservations {
  Indices nodes;
  /// A row for each of `nodes`, a column for each field.
  Matrix values;
  double noise = 1;
};

/// Independent normal fields whose covariance C is the inverse of the normalised Laplacian without its null
/// vector, conditioned on any observations that it is `given`.
class GraphPrior : public kalman::Prior {
 public:
  /// Collective. `given` may have no rows; its columns say how many fields there are.
  GraphPrior(const parallel::Communicator& comm, const Graph& graph, const NodeObservations& given);
  ~GraphPrior() override;

  [[nodiscard]] Vector mean() const override { return mean_.reshaped(); }
  /// Needs a dense graph.
  void add_draws(RandomStream stream, double scale, kalman::Ensemble& members) const override;

  /// Collective. One field's deviations U, a member for each of `nodes`, for which UU' equals C in the
  /// columns of those nodes: all of the prior that observing them can tell about, with no sampling error.
  [[nodiscard]] kalman::Ensemble square_root(const Indices& nodes) const;

 private:
  /// C B, for this rank's columns B.
  [[nodiscard]] Matrix covariance_times(Matrix b) const;
  [[nodiscard]] Matrix without_null_vector(Matrix fields) const;

  parallel::Communicator comm_;
  std::unique_ptr<Precision> precision_;
  Vector null_vector_;
  /// Q^-1 times the null vector, scaled so that their product is one.
  Vector null_response_;
  Matrix mean_;
};

/// G(u): each field's values at some nodes.
class NodeValues : public kalman::MemberwiseModel {
 public:
  NodeValues(Index graph_nodes, Index fields, Indices nodes)
      : graph_nodes_(graph_nodes), fields_(fields), nodes_(std::move(nodes)) {}

  [[nodiscard]] Index parameter_count() const override { return graph_nodes_ * fields_; }
  [[nodiscard]] Index output_count() const override { return std::ssize(nodes_) * fields_; }
  Vector apply(const VectorView& parameters) override;

 private:
  Index graph_nodes_;
  Index fields_;
  Indices nodes_;
};

}  // namespace ensift::models
