#pragma once

#include <ensift/core/index.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace ensift::regression {

/// The open end of a beam search: the `width` nodes of least `score` in each class, such as a subset's size.
/// Keeping classes apart lets the search pass through poor models on its way to a good one.
template <class Node>
class Frontier {
 public:
  explicit Frontier(Index width) : width_(width) {}

  [[nodiscard]] bool would_keep(Index group, double score) const {
    const auto found = classes_.find(group);
    return found == classes_.end() || std::ssize(found->second) < width_ ||
           score < found->second.back().node.score;
  }

  void offer(Index group, const Node& node) {
    if (!would_keep(group, node.score)) return;
    std::vector<Entry>& entries = classes_[group];
    const auto worse = [&](const Entry& entry) { return entry.node.score > node.score; };
    entries.insert(std::find_if(entries.begin(), entries.end(), worse), Entry{node});
    if (std::ssize(entries) > width_) entries.pop_back();
  }

  /// The best node, in the lowest class that has one, that was not handed out before.
  std::optional<Node> next() {
    for (auto& [group, entries] : classes_) {
      for (Entry& entry : entries) {
        if (!std::exchange(entry.taken, true)) return entry.node;
      }
    }
    return std::nullopt;
  }

 private:
  struct Entry {
    Node node;
    bool taken = false;
  };

  Index width_;
  std::map<Index, std::vector<Entry>> classes_;
};

}  // namespace ensift::regression
