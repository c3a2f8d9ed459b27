#pragma once

#include <ensift/core/progress.hpp>
#include <ensift/discovery/form.hpp>
#include <ensift/discovery/knowledge.hpp>
#include <ensift/discovery/model.hpp>
#include <ensift/discovery/records.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ensift::discovery {

/// The adaptive library of Kulkarni, Gupta and Lermusiaux (2020), in their notation.
struct AdaptiveSettings {
  /// One of `family_names()`, and exceptions by variable.
  std::string family = "legendre";
  std::map<std::string, std::string> families;
  /// Candidates are kept if the loss falls to this share of its value.
  double r_a = 0.75;
  /// A term is dropped if the loss grows by no more than this factor.
  double r_r = 1.25;
  /// Candidates between two rounds of dropping.
  Index k_r = 10;
};

struct Settings {
  /// One of `method_names()`.
  std::string method = "auto";
  /// Fixes the library as the polynomials up to this degree, and the user's own terms.
  std::optional<int> degree;
  /// Offers time to the polynomials as one more variable.
  bool explicit_time = false;
  AdaptiveSettings adaptive;
  std::uint64_t seed = 0;
};

std::vector<std::string> method_names();
std::vector<std::string> family_names();

/// A model that lost, and by how much: exp(-score_gap / 2) is its odds against the winner.
struct RunnerUp {
  Equation equation;
  double score_gap = 0;
};

/// The best fit with a given number of terms.
struct TradeOff {
  Index terms = 0;
  double residual_share = 0;
};

struct EquationReport {
  /// The root mean square of the residual, and of what noise alone would leave, as shares of the rate's.
  double residual_share = 0;
  double noise_share = 0;
  std::vector<RunnerUp> runners_up;
  std::vector<TradeOff> trade_off;
};

struct ConservedQuantity {
  Expression formula;
  /// Its value in each record.
  std::vector<double> values;
};

struct Discovery {
  Model model;
  std::vector<EquationReport> reports;
  std::vector<ConservedQuantity> conserved;
  /// The standard deviation of each state's measurement noise.
  std::vector<double> noise;
  std::vector<std::string> warnings;
};

/// Collective; every rank gets the same answer. The equations of any form, such as that of fields.
Discovery discover(const Form& form, const Knowledge& knowledge, const Settings& settings,
                   Progress& progress);

/// Collective; every rank gets the same answer. The ODE of `records`. The default method goes beyond
/// polynomials here, and settles terms and coefficients on the trajectories themselves.
Discovery discover(const parallel::Communicator& comm, const Records& records, Knowledge knowledge,
                   const Settings& settings, Progress& progress);

}  // namespace ensift::discovery
