#pragma once

#include "evidence.hpp"

namespace ensift::discovery {

/// The constraints that give each of the user's named constants one value in all the terms that hold it.
std::vector<Constraint> ties_of_named_constants(const Model& model);

/// Collective. Fits the inner constants of `model`, sets those that the data cannot tell from a plain value
/// to it, and ties those that they cannot tell from each other. `constraints` gains the ties.
void settle_constants(Model& model, Estimator& estimator, std::vector<Constraint>& constraints);

}  // namespace ensift::discovery
