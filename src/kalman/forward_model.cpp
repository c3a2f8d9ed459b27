#include <ensift/kalman/forward_model.hpp>

#include <ensift/core/errors.hpp>

namespace ensift::kalman {

Ensemble MemberwiseModel::evaluate(const Ensemble& members) {
  Ensemble outputs(members.comm(), members.blocks(), output_count());
  auto local = outputs.local();
  members.comm().agree([&] {
    for (Index j = 0; j < local.cols(); ++j) {
      const Vector output = apply(members.local().col(j));
      if (output.size() != local.rows()) {
        throw SolveError("the model gave {} outputs, but declares {}", output.size(), local.rows());
      }
      local.col(j) = output;
    }
  });
  return outputs;
}

}  // namespace ensift::kalman
