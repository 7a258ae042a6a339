#pragma once

#include <memory>

#include "recon/core/communicator.hpp"
#include "recon/optimize/linear_operator.hpp"

namespace recon {

/// Makes an operator that holds one rank's rows act for all ranks, by adding up the adjoint's
/// products and the sums over rows across them. A single process gets it back as it is.
std::unique_ptr<LinearOperator> distributed(std::unique_ptr<LinearOperator> own,
                                            Communicator& communicator);

}  // namespace recon
