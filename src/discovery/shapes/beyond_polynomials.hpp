#pragma once

#include "methods/method.hpp"
#include "samples/sample_form.hpp"

namespace ensift::discovery {

/// Searches for other shapes where the polynomials of `best` leave more than noise or look like a series, and
/// fits the constants in the user's own terms. With `built_in` false it does only the latter. Returns whether
/// it searched at all. Not collective; every rank gets the same.
bool go_beyond_polynomials(const SampleForm& form, const Knowledge& knowledge, bool built_in,
                           const Model& best, Selection& selection, Progress& progress);

}  // namespace ensift::discovery
