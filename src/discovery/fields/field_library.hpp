#pragma once

#include <ensift/discovery/model.hpp>

#include <string>
#include <vector>

namespace ensift::discovery {

/// Every way to differentiate `order` times along `axes`: for "xy" and 2, they are xx, xy and yy.
std::vector<std::string> derivatives_of_order(const std::string& axes, int order);

/// The candidates for a PDE that are of `degree` in the fields and their derivatives along `axes`.
std::vector<Term> field_terms(const std::vector<std::string>& fields, const std::string& axes, int degree);

}  // namespace ensift::discovery
