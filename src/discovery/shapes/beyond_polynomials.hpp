#pragma once

#include "methods/method.hpp"
#include "samples/sample_form.hpp"

namespace ensift::discovery {

/// Searches the equations that polynomials do not describe well for other shapes, and fits the constants in
/// the user's own terms. With `built_in` false it does only the latter. Not collective; every rank gets the
/// same.
void go_beyond_polynomials(const SampleForm& form, const Knowledge& knowledge, bool built_in,
                           Selection& selection, Progress& progress);

}  // namespace ensift::discovery
