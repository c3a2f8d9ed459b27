// Algorithm 1 of Kulkarni, Gupta and Lermusiaux (2020), along a path of penalties: the dual active set of the
// LASSO, refitted and then thresholded by scale.
#include <ensift/regression/lasso.hpp>

#include "methods/method.hpp"

namespace ensift::discovery {

Method dual_lasso_method() {
  const auto propose = [](const parallel::Communicator& comm, const EquationProblem& problem) {
    const regression::DenseDesign design(comm, problem.subsets.columns);
    // The sets hold extra terms as a rule, so they may be larger than any model.
    return regression::dual_lasso_supports(design, problem.subsets.target, 2 * problem.subsets.most_terms);
  };
  return {"dual-lasso", plain_library, propose, prune_by_scale};
}

}  // namespace ensift::discovery
