#pragma once

#include <memory>

#include "recon/geometry/ray_set.hpp"
#include "recon/optimize/linear_operator.hpp"

namespace recon {

/// Makes an operator on one rank's `rays` act for the whole team, by adding up back-projections and
/// sums over rays across the ranks. An operator on rays that are not shared is returned as it is.
std::unique_ptr<LinearOperator> shared(std::unique_ptr<LinearOperator> own, const RaySet& rays);

}  // namespace recon
