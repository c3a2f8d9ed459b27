#pragma once

#include <ensift/kalman/method.hpp>

// Each is defined in the file of its name, and listed in registry.cpp.
namespace ensift::kalman {

std::unique_ptr<Method> make_eki(const Problem& problem, const Settings& settings);
std::unique_ptr<Method> make_es(const Problem& problem, const Settings& settings);
std::unique_ptr<Method> make_layered(const Problem& problem, const Settings& settings);

}  // namespace ensift::kalman
