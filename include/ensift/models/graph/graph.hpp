#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/parallel/communicator.hpp>

#include <optional>
#include <vector>

namespace ensift::models {

struct GraphOptions {
  /// Whether every two rows are joined, or only each to its nearest neighbours.
  bool dense = true;
  Index neighbours = 10;
  /// The l of the weights exp(-|x_i - x_j|^2 / 2 l^2). If left out, each row gets its own from its
  /// neighbours.
  std::optional<double> length_scale{};
};

/// Two nodes may have several edges, whose weights add up.
struct Edge {
  Index from = 0;
  Index to = 0;
  double weight = 0;
};

/// How alike the rows of a table are. The same on every rank.
struct Graph {
  Index nodes = 0;
  std::vector<Edge> edges;
  /// Equal rows share a node of a sparse graph, as they would have no neighbours but each other.
  Indices node_of_row;
  /// The nodes that had no path to a labelled row, and were each joined to the nearest node that has one.
  std::vector<bool> stranded;
  bool dense = true;
  /// Of the points.
  Index dimensions = 0;
  /// The median row's.
  double length_scale = 0;
};

/// Collective. `points` has a column for each row, and at least two distinct ones.
Graph build_graph(const parallel::Communicator& comm, const Matrix& points, const Indices& labelled_rows,
                  const GraphOptions& options);

}  // namespace ensift::models
