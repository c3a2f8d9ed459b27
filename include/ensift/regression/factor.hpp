#pragma once

#include <ensift/parallel/row_reducer.hpp>

namespace ensift::regression {

using parallel::RowReducer;

/// The same R from the Gram matrix of [X Y], of which the upper half is read and the last `responses` columns
/// are Y. That takes a fraction of the time but squares the condition number, so there is no result unless X
/// is well conditioned. Sums of squared residuals on it are good to `gram_rounding` of a response's own.
std::optional<Matrix> factor_of_gram(Matrix products, Index responses);
inline constexpr double gram_rounding = 1e-12;

}  // namespace ensift::regression
