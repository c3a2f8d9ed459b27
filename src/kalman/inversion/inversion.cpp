#include "inversion.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ensift::kalman {

Index Inversion::members() const {
  return settings.members > 0 ? settings.members : std::clamp<Index>(10 * unknowns(), 100, 200);
}

Ensemble Inversion::first_ensemble() const {
  constexpr double guess_width = 0.25;
  const Vector width = precision.unaryExpr([](double known) { return known > 0 ? 1 : guess_width; });
  const Vector centre = (precision.array() > 0).select(0.0, start);
  return DiagonalPrior(centre, width).draw(comm, stream(Draw::first_ensemble, 0), members());
}

Vector Inversion::noise(const Vector& residual, double fitted) const {
  if (noise_known()) return Vector::Ones(residual.size());
  const Index group_count = *std::ranges::max_element(groups) + 1;
  Array squares = Array::Zero(group_count);
  Array counts = Array::Zero(group_count);
  for (Index i = 0; i < residual.size(); ++i) {
    squares[groups[i]] += residual[i] * residual[i];
    ++counts[groups[i]];
  }
  // sigma^2 = RSS / (p - fitted), with the fitted degrees of freedom shared out by the groups' sizes
  const auto total = static_cast<double>(residual.size());
  const double free_share = std::max(total - fitted, 1.0) / total;
  const double rounding =
      std::numeric_limits<double>::epsilon() * std::max(data_norm / std::sqrt(total), 1.0);
  const Vector levels = (squares / (free_share * counts.max(1))).sqrt().max(rounding);
  return levels(groups);
}

double Inversion::fitted_freedom(const Vector& sd) const {
  return static_cast<double>(unknowns()) - precision.dot(sd.cwiseAbs2().cwiseMin(1));
}

Ensemble InversionMethod::ensemble(const State& state) const {
  if (state.ensembles.contains("members")) return copy_of(state.members());
  const Matrix& root = state.arrays.at("root");
  Ensemble members(problem_.comm, problem_.members(), root.rows());
  members.local() = root * normal_columns(problem_.stream(Draw::selection, 0), root.cols(), members.owned());
  members.local().colwise() += state.estimate - mean(members);
  return members;
}

void InversionMethod::summarise_members(State& state) {
  state.estimate = mean(state.members());
  state.arrays["sd"] = row_deviations(state.members());
}

}  // namespace ensift::kalman
