#include "constants.hpp"

#include <ensift/symbolic/algebra.hpp>

#include <algorithm>
#include <numbers>

namespace ensift::discovery {
namespace {

/// The data cannot tell apart values within this many standard errors.
constexpr double indistinct = 3.5;
/// An instrument's systematic errors shift a constant this far, whatever its standard error. It then takes
/// its plain value unless that costs as much as doubling such errors would.
constexpr double close_share = 2e-3;
constexpr double doubled_misfit = 2 * rows_of_systematic_error * std::numbers::ln2;

struct Place {
  Index equation;
  Index term;
  Index constant;

  [[nodiscard]] const Term& term_in(const Model& model) const { return model[equation].terms[term].term; }
  [[nodiscard]] const Constant& in(const Model& model) const { return term_in(model).constants[constant]; }
};

std::vector<Place> places_of(const Model& model) {
  std::vector<Place> places;
  for (Index i = 0; i < std::ssize(model); ++i) {
    for (Index k = 0; k < std::ssize(model[i].terms); ++k) {
      for (Index c = 0; c < std::ssize(model[i].terms[k].term.constants); ++c) places.push_back({i, k, c});
    }
  }
  return places;
}

double errors_apart(const Constant& constant, double value, double other_error = 0) {
  return std::abs(constant.value - value) /
         (std::hypot(constant.standard_error, other_error) + 3e-7 * std::abs(value));
}

bool is_close(const Constant& constant, double value) {
  return std::abs(constant.value - value) < close_share * std::abs(value);
}

Constraint equality(const Model& model, const Place& a, const Place& b) {
  return {{{a.equation, a.term_in(model).shape, 1, a.constant},
           {b.equation, b.term_in(model).shape, -1, b.constant}}};
}

/// The factors of the term that hold the constant: K + x, for K in x y/(K + x).
std::vector<Expression> surroundings(const Model& model, const Place& place) {
  std::vector<Expression> factors = factors_of(place.term_in(model).shape);
  std::erase_if(factors,
                [&](const Expression& f) { return !symbolic::symbols_of(f).contains(place.in(model).name); });
  return factors;
}

Model with_plain_value(Model model, const Place& place, double value) {
  std::vector<FittedTerm>& terms = model[place.equation].terms;
  FittedTerm fitted = terms[place.term];
  terms.erase(terms.begin() + place.term);
  Term& term = fitted.term;
  const auto [factor, shape] =
      split_weight(symbolic::substitute(term.shape, {{term.constants[place.constant].name, value}}));
  term.shape = shape;
  term.constants.erase(term.constants.begin() + place.constant);
  fitted.weight *= factor;
  const auto twin = std::ranges::find(terms, shape, [](const FittedTerm& other) { return other.term.shape; });
  if (twin != terms.end() && term.constants.empty()) {
    twin->weight += fitted.weight;
  } else {
    terms.insert(terms.begin() + place.term, fitted);
  }
  return model;
}

/// Tries the plain values that are near enough, the nearest first, and takes the first that fits as well.
bool snap_one(Model& model, double& misfit, Estimator& estimator,
              const std::vector<Constraint>& constraints) {
  std::multimap<double, std::pair<Place, double>> near;
  for (const Place& place : places_of(model)) {
    for (const double value : place.in(model).plain) {
      const double distance = errors_apart(place.in(model), value);
      if (distance < indistinct || is_close(place.in(model), value))
        near.emplace(distance, std::pair(place, value));
    }
  }
  for (const auto& [distance, choice] : near) {
    Model trial = with_plain_value(model, choice.first, choice.second);
    const double trial_misfit = estimator.fit(trial, constraints);
    // On exact data the last digits are the solver's, and the misfit cannot be trusted with them.
    const bool all_but_equal = std::abs(choice.first.in(model).value - choice.second) < 1e-6;
    const double allowance =
        is_close(choice.first.in(model), choice.second) ? doubled_misfit : indistinct * indistinct;
    if (trial_misfit < misfit + allowance || (all_but_equal && std::isfinite(trial_misfit))) {
      std::tie(model, misfit) = std::pair(trial, trial_misfit);
      return true;
    }
  }
  return false;
}

}  // namespace

std::vector<Constraint> ties_of_named_constants(const Model& model) {
  std::vector<Constraint> ties;
  std::map<std::string, Place> firsts;
  for (const Place& place : places_of(model)) {
    const std::string& name = place.in(model).name;
    if (name.starts_with('#')) continue;
    if (const auto [first, is_new] = firsts.try_emplace(name, place); !is_new)
      ties.push_back(equality(model, first->second, place));
  }
  return ties;
}

void settle_constants(Model& model, Estimator& estimator, std::vector<Constraint>& constraints) {
  if (places_of(model).empty()) return;
  std::ranges::move(ties_of_named_constants(model), std::back_inserter(constraints));
  double misfit = estimator.fit(model, constraints);
  while (snap_one(model, misfit, estimator, constraints)) {
  }
  const std::vector<Place> places = places_of(model);
  for (auto b = places.begin(); b != places.end(); ++b) {
    const auto a = std::find_if(places.begin(), b, [&](const Place& other) {
      return other.in(model).name == b->in(model).name && b->in(model).name.starts_with('#') &&
             surroundings(model, other) == surroundings(model, *b) &&
             (other.equation != b->equation || other.term_in(model).shape != b->term_in(model).shape) &&
             errors_apart(other.in(model), b->in(model).value, b->in(model).standard_error) < indistinct;
    });
    if (a != b) constraints.push_back(equality(model, *a, *b));
  }
  estimator.fit(model, constraints);
}

}  // namespace ensift::discovery
