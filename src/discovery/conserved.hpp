#pragma once

#include <ensift/discovery/discover.hpp>

#include "samples/sample_form.hpp"

namespace ensift::discovery {

/// The plainest quantities that both the model, within its standard errors, and the records, within their
/// noise, keep constant. Not collective.
std::vector<ConservedQuantity> conserved_quantities(const SampleForm& form, const Model& model);

}  // namespace ensift::discovery
