#pragma once

#include <ensift/discovery/discover.hpp>

namespace ensift::discovery {

/// Products of orthogonal functions of the form's variables: a list for each total order, from 0 up to
/// `degree`.
std::vector<std::vector<Term>> orthogonal_terms(const Form& form, const AdaptiveSettings& settings,
                                                int degree);

}  // namespace ensift::discovery
