#pragma once

#include <ensift/core/random.hpp>
#include <ensift/kalman/ensemble.hpp>

// The Kalman updates of an ensemble. `residuals` are r_j = Gamma^-1/2 (G(u_j) - y), and serve as scratch
// space. The data count with the weight h, as if their noise were Gamma / h. All are collective, and solve in
// the smaller of the members' and the outputs' space.
namespace ensift::kalman {

/// u_j -= C_ur (C_rr + I/h)^-1 (r_j + eta_j), with eta_j drawn from N(0, I/h).
void perturbed_update(Ensemble& members, Ensemble residuals, double h, const RandomStream& stream);

/// The same with each entry of the gain tapered by how well the ensemble resolves its correlation. The gain
/// is formed a block of parameters at a time.
void localised_update(Ensemble& members, Ensemble residuals, double h, const RandomStream& stream);

/// Moves the mean as above, and gives the deviations the Kalman covariance by a symmetric square root.
void transform_update(Ensemble& members, Ensemble residuals, double h);

}  // namespace ensift::kalman
