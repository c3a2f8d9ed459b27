#include "shapes/shape_search.hpp"

#include <ensift/regression/frontier.hpp>
#include <ensift/regression/subset_fit.hpp>

#include <algorithm>

#include "shapes/projection.hpp"

namespace ensift::discovery {
namespace {

constexpr Index most_picks = 8;
constexpr Index most_special_picks = 3;
/// A model this far behind is not even a runner-up.
constexpr double hopeless_gap = 12;
/// A subset is fitted again from another start if that promises a score this much better.
constexpr double worth_another_start = 4;

struct Node : Projection {
  double score = 0;
};

struct Complexity {
  Index parameters = 0;
  double cost = 0;
  Index special = 0;

  [[nodiscard]] Complexity with(const Dictionary::Entry& entry) const {
    return {parameters + 1 + std::ssize(entry.term.constants), cost + entry.term.cost,
            special + (entry.polynomial ? 0 : 1)};
  }
};

class Search {
 public:
  Search(Dictionary& dictionary, const ShapeProblem& problem)
      : dictionary_(dictionary),
        problem_(problem),
        width_(std::clamp<Index>(problem.budget / 2500, 1, 8)),
        frontier_(width_) {
    for (const Dictionary::Entry& entry : dictionary.entries()) {
      allowed_.push_back(problem.known.allows(entry.term));
      priors_.push_back(problem.known.prior(entry.term));
    }
  }

  void seed(const Equation& equation) {
    std::vector<Pick> picks;
    for (const FittedTerm& fitted : equation.terms) {
      const std::optional<Index> entry = dictionary_.find(fitted.term.shape);
      if (!entry) return;
      picks.push_back({*entry, {}});
      for (const Constant& constant : fitted.term.constants) picks.back().constants.push_back(constant.value);
    }
    visit(std::move(picks), HUGE_VAL);
  }

  Ranking run() {
    while (const std::optional<Node> node = frontier_.next()) {
      if (evaluations_ > problem_.budget) break;
      for (Index k = 0; k < std::ssize(node->picks); ++k) {
        if (!priors_[node->picks[k].entry].required) visit(without(node->picks, k), HUGE_VAL);
      }
      if (std::ssize(node->picks) <= most_picks) grow_and_swap(*node);
    }
    Ranking ranking;
    for (const auto& [entries, node] : met_) {
      if (node.score < HUGE_VAL) ranking.push_back(candidate(node));
    }
    std::stable_sort(ranking.begin(), ranking.end(),
                     [](const auto& a, const auto& b) { return a.score < b.score; });
    return ranking;
  }

 private:
  struct Move {
    double score;
    Index out;
    Index entry;
    Index column;
    bool operator<(const Move& other) const { return score < other.score; }
  };

  static std::vector<Pick> without(std::vector<Pick> picks, Index position) {
    if (position < std::ssize(picks)) picks.erase(picks.begin() + position);
    return picks;
  }

  [[nodiscard]] Complexity complexity_of(const std::vector<Pick>& picks) const {
    Complexity total;
    for (const Pick& pick : picks) total = total.with(dictionary_.entries()[pick.entry]);
    return total;
  }

  [[nodiscard]] double score(double rss, const Complexity& complexity) const {
    return problem_.criterion.score(rss, complexity.parameters, complexity.cost);
  }

  /// Whether even a fit down to the noise would lose.
  [[nodiscard]] bool hopeless(const Complexity& complexity) const {
    return complexity.special > most_special_picks ||
           2 * static_cast<double>(complexity.parameters) > problem_.criterion.rows ||
           score(0.8 * std::min(problem_.noise, best_rss_), complexity) > best_score_ + hopeless_gap;
  }

  /// Fits the picks, unless they were fitted before and `expected` promises no better. Returns whether it
  /// did.
  bool visit(std::vector<Pick> picks, double expected) {
    std::stable_sort(picks.begin(), picks.end(),
                     [](const Pick& a, const Pick& b) { return a.entry < b.entry; });
    Indices entries;
    for (const Pick& pick : picks) entries.push_back(pick.entry);
    const auto [known, is_new] = met_.try_emplace(entries, Node{{}, HUGE_VAL});
    if (!is_new && !(expected < known->second.score - worth_another_start && ++revisits_[entries] < 3))
      return false;

    const Complexity complexity = complexity_of(picks);
    const auto fit =
        fit_constants(dictionary_, std::move(picks), problem_.target, problem_.criterion.floor, evaluations_);
    if (!fit) return true;
    const Node node{*fit, score(fit->rss, complexity)};
    for (Index k = 0; k < node.weights.size(); ++k) {
      const regression::ColumnPrior& prior = priors_[entries[k]];
      if (node.weights(k) * prior.sign < 0 && !prior.required) return true;
    }
    if (!(node.score < known->second.score)) return true;
    known->second = node;
    known->second.columns = Matrix();
    frontier_.offer(std::ssize(entries) * (most_special_picks + 1) + complexity.special, node);
    if (node.score < best_score_) std::tie(best_score_, best_rss_) = std::pair(node.score, node.rss);
    return true;
  }

  void grow_and_swap(const Node& node) {
    const Index size = std::ssize(node.picks);
    // With the slopes among the columns, a move is judged as if the constants had followed it.
    regression::SubsetFit fit(node.columns, problem_.target);
    if (!fit.independent()) fit = regression::SubsetFit(node.columns.leftCols(size), problem_.target);
    const Matrix rss = fit.rss_replacing(dictionary_.unit_columns());

    // Between its starts a term with constants fits better than it seems to, so these compete among
    // themselves.
    std::map<std::pair<bool, std::size_t>, std::vector<Move>> moves;
    for (Index out = 0; out <= size; ++out) {
      if (out < size && (priors_[node.picks[out].entry].required || !node.picks[out].constants.empty()))
        continue;
      const Complexity kept = complexity_of(without(node.picks, out));
      const Vector row = rss.row(out < size ? out : rss.rows() - 1);
      for (Index e = 0; e < std::ssize(allowed_); ++e) {
        const Dictionary::Entry& entry = dictionary_.entries()[e];
        if (!allowed_[e] || std::ranges::count(node.picks, e, &Pick::entry) > 0) continue;
        Index start = 0;
        const double least = row.segment(entry.columns.begin, entry.columns.size()).minCoeff(&start);
        if (least > (out == size ? 0.97 : 2) * fit.rss() || hopeless(kept.with(entry))) continue;
        const std::size_t kind =
            entry.polynomial ? 0 : 1 + std::min<std::size_t>(entry.term.constants.size(), 2);
        moves[{out == size, kind}].push_back(
            {score(least, kept.with(entry)), out, e, entry.columns.begin + start});
      }
    }
    for (auto& [group, list] : moves) follow(node, list, group.first ? 1 + width_ / 2 : 1);
  }

  void follow(const Node& node, std::vector<Move>& moves, Index count) {
    const auto end = moves.begin() + std::min(3 * count, std::ssize(moves));
    std::partial_sort(moves.begin(), end, moves.end());
    for (auto move = moves.begin(); move != end && count > 0; ++move) {
      if (move->out < std::ssize(node.picks) && move->score > node.score + hopeless_gap) break;
      std::vector<Pick> picks = without(node.picks, move->out);
      picks.push_back({move->entry, dictionary_.start(move->column)});
      count -= visit(std::move(picks), move->score) ? 1 : 0;
    }
  }

  [[nodiscard]] Candidate candidate(const Node& node) const {
    Candidate result{problem_.empty, node.rss, node.score};
    for (Index k = 0; k < node.weights.size(); ++k) {
      Term term = dictionary_.entries()[node.picks[k].entry].term;
      for (std::size_t c = 0; c < term.constants.size(); ++c)
        term.constants[c].value = node.picks[k].constants[c];
      result.equation.terms.push_back({term, node.weights(k)});
    }
    return result;
  }

  Dictionary& dictionary_;
  const ShapeProblem& problem_;
  Index width_;
  regression::Frontier<Node> frontier_;
  std::vector<bool> allowed_;
  std::vector<regression::ColumnPrior> priors_;
  std::map<Indices, Node> met_;
  std::map<Indices, int> revisits_;
  Index evaluations_ = 0;
  double best_score_ = HUGE_VAL;
  double best_rss_ = HUGE_VAL;
};

}  // namespace

Ranking search_shapes(Dictionary& dictionary, const ShapeProblem& problem, const Ranking& seeds) {
  Search search(dictionary, problem);
  for (const Candidate& seed : seeds) search.seed(seed.equation);
  return search.run();
}

}  // namespace ensift::discovery
