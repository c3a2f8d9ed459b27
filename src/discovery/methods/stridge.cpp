// Sequentially thresholded ridge regression, over a ladder of thresholds.
#include <ensift/regression/stridge.hpp>

#include "methods/method.hpp"

namespace ensift::discovery {

Method stridge_method() {
  const auto propose = [](const parallel::Communicator& comm, const EquationProblem& problem) {
    const regression::DenseDesign design(comm, problem.subsets.columns);
    return regression::stridge_supports(design, problem.subsets.target, problem.subsets.most_terms);
  };
  return {"stridge", plain_library, propose, prune_by_scale};
}

}  // namespace ensift::discovery
