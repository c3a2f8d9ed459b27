#pragma once

#include "samples/sample_form.hpp"

#include <memory>

namespace ensift::discovery {

/// The form of `records`. That of a long table with measured rates takes one Gram pass over the rows, split
/// over the ranks, and answers later questions from triangular factors. Ill-conditioned terms go by QR as
/// usual.
std::unique_ptr<SampleForm> make_sample_form(const parallel::Communicator& comm, const Records& records,
                                             std::vector<Noise> noise,
                                             std::vector<std::string> library_variables);

}  // namespace ensift::discovery
