#include "trajectory/settle.hpp"

#include <ensift/parallel/petsc.hpp>
#include <ensift/symbolic/algebra.hpp>
#include <ensift/symbolic/text.hpp>

#include <algorithm>

#include "assessment.hpp"

namespace ensift::discovery {
namespace {

/// Terms are settled on at most this many values; the final coefficients use all.
constexpr Index most_searched_values = 120000;
constexpr Index most_columns = 320;
constexpr int most_rounds = 12;
/// A model that the linearised problem, or the weak form, puts this far behind is still fitted in full.
constexpr double linearised_doubt = 5;
constexpr double weak_form_doubt = 20;

using Structure = std::vector<std::vector<Expression>>;

Structure structure_of(const Model& model) {
  Structure structure;
  for (const Equation& equation : model) structure.push_back(equation.structure());
  return structure;
}

class Settlement {
 public:
  Settlement(const SampleForm& form, const Knowledge& knowledge, const Settings& settings,
             const std::vector<Ranking>& rankings, const Likelihood& likelihood)
      : form_(form),
        knowledge_(knowledge),
        settings_(settings),
        rankings_(rankings),
        likelihood_(likelihood),
        trials_left_(std::clamp(static_cast<int>(3e5 / likelihood.rows()), 14, 120)) {}

  /// The weak form's best model, or failing that ever smaller ones: a spurious term is what blows up, as a
  /// rule.
  bool start() {
    for (const Index most : {100, 4, 2}) {
      Model model;
      for (const Ranking& ranking : rankings_) {
        const auto fits = std::ranges::find_if(
            ranking, [&](const Candidate& c) { return std::ssize(c.equation.terms) <= most; });
        model.push_back((fits == ranking.end() ? ranking.front() : *fits).equation);
      }
      best_ = likelihood_.fit(model);
      if (std::isfinite(best_.deviance)) break;
    }
    tried_[structure_of(best_.model)] = {best_.model, best_.deviance};
    if (getenv("TRACE")) {
      fmt::print(stderr, "start {:.1f} dep {:.1f} width {}\n", score(best_.model, best_.deviance),
                 best_.dependence, form_.half_width());
      for (const auto& e : best_.model) fmt::print(stderr, "      {}\n", to_string(e.rate(), 3));
    }
    return std::isfinite(best_.deviance);
  }

  /// Add, drop and swap moves on the problem linearised around the best fit. Returns whether it improved.
  bool try_neighbours() {
    const Evidence evidence = likelihood_.evidence(best_, pool(), 1);
    const regression::SubsetProblem problem = evidence.subsets(knowledge_);
    const std::optional<regression::Subset> present = regression::fit_subset(problem, evidence.chosen());
    if (!present) return false;
    std::vector<Indices> seeds = {present->columns};
    for (int degree = 1; degree <= 3; ++degree) {
      Indices columns;
      for (Index j = 0; j < problem.columns.cols(); ++j) {
        const Evidence::Column& column = evidence.columns[j];
        const std::optional<int> own = symbolic::monomial_degree(column.term.shape);
        if (own ? *own <= degree : column.position >= 0) columns.push_back(j);
      }
      for (Indices& seed : regression::backward_elimination(problem, columns)) {
        if (seed.size() <= present->columns.size() + 4) seeds.push_back(std::move(seed));
      }
    }
    neighbours_.clear();
    for (const regression::Subset& subset : regression::search_subsets(problem, seeds, 4)) {
      if (neighbours_.size() < 200)
        neighbours_.emplace_back(evidence.model_of(subset, best_.model), subset.score - present->score);
    }
    int fits = 0;
    for (const auto& [model, gap] : neighbours_) {
      if (gap > linearised_doubt || fits == 4) break;
      fits += tried_.contains(structure_of(model)) ? 0 : 1;
      if (attempt(model)) return true;
    }
    return false;
  }

  /// What no small move reaches: the weak form's candidates of another shape, and dropping a term while inner
  /// constants make up for it.
  bool try_other_shapes() {
    bool improved = false;
    for (std::size_t i = 0; i < rankings_.size(); ++i) {
      int fits = trials_left_ / 6 + 1;
      for (const Candidate& candidate : rankings_[i]) {
        if (candidate.equation.is_polynomial() && best_.model[i].is_polynomial()) continue;
        if (candidate.score > rankings_[i].front().score + weak_form_doubt || fits-- == 0) break;
        Model model = best_.model;
        model[i] = candidate.equation;
        improved |= attempt(model);
      }
      for (Index k = std::ssize(best_.model[i].terms) - 1; k >= 0 && !best_.model[i].is_polynomial(); --k) {
        const FittedTerm& fitted = best_.model[i].terms[k];
        if (std::abs(fitted.weight) > 5 * fitted.standard_error ||
            knowledge_.equations[i].prior(fitted.term).required)
          continue;
        Model model = best_.model;
        model[i].terms.erase(model[i].terms.begin() + k);
        improved |= attempt(model);
      }
    }
    return improved;
  }

  [[nodiscard]] const TrajectoryFit& best() const { return best_; }

  /// For each equation, the models that differ from the best in it: as fitted, or else as the last linearised
  /// problem had them.
  [[nodiscard]] std::vector<Ranking> rankings() const {
    std::vector<std::pair<Model, double>> all;
    for (const auto& [structure, trial] : tried_) {
      all.emplace_back(trial.first, score(trial.first, trial.second) - score(best_.model, best_.deviance));
    }
    std::ranges::copy_if(neighbours_, std::back_inserter(all),
                         [&](const auto& n) { return !tried_.contains(structure_of(n.first)); });
    std::stable_sort(all.begin(), all.end(),
                     [](const auto& a, const auto& b) { return a.second < b.second; });
    std::vector<Ranking> rankings;
    for (std::size_t i = 0; i < best_.model.size(); ++i) {
      Ranking& ranking = rankings.emplace_back(Ranking{{best_.model[i]}});
      for (const auto& [model, gap] : all) {
        if (std::isfinite(gap) && model[i].structure() != best_.model[i].structure())
          ranking.push_back({model[i], 0, std::max(gap, 0.0)});
      }
    }
    return rankings;
  }

 private:
  [[nodiscard]] double penalty(const Model& model) const {
    double total = 0;
    for (const Equation& equation : model) {
      total +=
          static_cast<double>(equation.parameter_count()) * std::log(likelihood_.rows() / best_.dependence);
      for (const FittedTerm& fitted : equation.terms) total += fitted.term.cost;
    }
    return total;
  }

  [[nodiscard]] double score(const Model& model, double deviance) const {
    return deviance / best_.dependence + penalty(model);
  }

  /// Fits a model in full, unless that was done before, and keeps it if it is the best.
  bool attempt(const Model& model) {
    const Structure structure = structure_of(model);
    if (tried_.contains(structure) || trials_left_ == 0) return false;
    --trials_left_;
    const double bar = best_.deviance + best_.dependence * (penalty(best_.model) - penalty(model));
    TrajectoryFit trial = likelihood_.refit(best_, model, {}, bar);
    for (std::size_t i = 0; i < model.size(); ++i) {
      for (const FittedTerm& fitted : trial.model[i].terms) {
        const regression::ColumnPrior prior = knowledge_.equations[i].prior(fitted.term);
        if (fitted.weight * prior.sign < 0 && !prior.required) trial.deviance = HUGE_VAL;
      }
    }
    tried_[structure] = {trial.model, trial.deviance};
    if (getenv("TRACE")) {
      fmt::print(stderr, "trial {:.1f} dep {:.1f}:", (trial.deviance - bar) / best_.dependence,
                 trial.dependence);
      for (std::size_t i = 0; i < model.size(); ++i)
        if (model[i].structure() != best_.model[i].structure())
          fmt::print(stderr, "  {}' = {};", model[i].state, to_string(trial.model[i].rate(), 3));
      fmt::print(stderr, "\n");
    }
    if (!(trial.deviance < bar)) return false;
    best_ = std::move(trial);
    return true;
  }

  /// The weak form's runners-up, and the monomials to one degree above the model's if there is room.
  [[nodiscard]] Rivals pool() const {
    const Index equations = std::ssize(rankings_);
    int highest = 1;
    for (const Equation& equation : best_.model) {
      for (const FittedTerm& fitted : equation.terms)
        highest = std::max(highest, symbolic::monomial_degree(fitted.term.shape).value_or(0));
    }
    std::vector<Term> common = knowledge_.stated_terms();
    for (int degree = 0; degree <= settings_.degree.value_or(highest + 1); ++degree) {
      const std::vector<Term> level = form_.terms_of_degree(degree);
      if (equations * (std::ssize(common) + std::ssize(level)) > most_columns) break;
      common.insert(common.end(), level.begin(), level.end());
    }
    Rivals rivals = rivals_in(rankings_, weak_form_doubt, 8);
    for (Index i = 0; i < equations; ++i) {
      for (const FittedTerm& fitted : rankings_[i].front().equation.terms) rivals[i].push_back(fitted.term);
      std::ranges::copy_if(common, std::back_inserter(rivals[i]),
                           [&](const Term& term) { return knowledge_.equations[i].allows(term); });
    }
    return rivals;
  }

  const SampleForm& form_;
  const Knowledge& knowledge_;
  const Settings& settings_;
  const std::vector<Ranking>& rankings_;
  const Likelihood& likelihood_;
  int trials_left_;
  TrajectoryFit best_;
  /// Each structure that was fitted in full, with its deviance.
  std::map<Structure, std::pair<Model, double>> tried_;
  /// The best models of the last linearised problem, with their scores less the incumbent's.
  std::vector<std::pair<Model, double>> neighbours_;
};

}  // namespace

double TrajectoryEstimator::fit(Model& model, const std::vector<Constraint>& constraints) {
  TrajectoryFit trial = likelihood_.refit(fit_, model, constraints);
  if (!std::isfinite(trial.deviance)) return HUGE_VAL;
  // One measure for all the models that are compared.
  trial.dependence = fit_.dependence;
  fit_ = std::move(trial);
  model = fit_.model;
  return fit_.deviance / fit_.dependence;
}

std::vector<Evidence> TrajectoryEstimator::evidence(const Model& model, const Rivals& rivals, Index groups) {
  fit_.model = model;
  return {likelihood_.evidence(fit_, rivals, groups)};
}

std::optional<TrajectoryEstimator> settle_on_trajectories(const SampleForm& form, const Knowledge& knowledge,
                                                          const Settings& settings,
                                                          std::vector<Ranking>& rankings,
                                                          Progress& progress) {
  const parallel::LogStage stage("fit trajectories");
  const Index samples = form.records().samples.rows();
  const Index searched = most_searched_values / form.records().state_count();
  const Likelihood likelihood(form, searched);
  Settlement settlement(form, knowledge, settings, rankings, likelihood);
  if (!settlement.start()) return std::nullopt;
  for (int round = 0; round < most_rounds; ++round) {
    progress.update(0.5 + 0.04 * round, "fitting trajectories");
    if (!settlement.try_neighbours() && !settlement.try_other_shapes()) break;
  }
  Likelihood whole(form, samples);
  TrajectoryFit fit = samples <= searched ? settlement.best() : whole.fit(settlement.best().model);
  if (!std::isfinite(fit.deviance)) return std::nullopt;
  rankings = settlement.rankings();
  for (std::size_t i = 0; i < rankings.size(); ++i) rankings[i].front().equation = fit.model[i];
  return TrajectoryEstimator(std::move(whole), std::move(fit));
}

}  // namespace ensift::discovery
