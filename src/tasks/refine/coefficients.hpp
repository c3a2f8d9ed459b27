#pragma once

#include <ensift/discovery/knowledge.hpp>
#include <ensift/discovery/records.hpp>
#include <ensift/models/shooting.hpp>

// A model's weights and inner constants as one vector: all the weights in order, then the constants. A
// constant that the user named is one entry, however many terms have it.
namespace ensift::tasks {

models::Coefficients coefficients_of(const discovery::Model& model, const discovery::Records& records,
                                     const std::vector<discovery::Constraint>& constraints);

void set_coefficients(discovery::Model& model, const Vector& values, const Vector& standard_errors);

}  // namespace ensift::tasks
