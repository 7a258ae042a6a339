#pragma once

#include "recon/solvers/solver.hpp"
#include "recon/solvers/survey.hpp"

namespace recon {

// Each starts from `image`, which lies within the bounds.
Solution solve_tv(const Problem& problem, const Survey& survey, const SolverOptions& options,
                  Array<float> image);
Solution solve_lsqr(const Problem& problem, const Survey& survey, const SolverOptions& options,
                    Array<float> image);
Solution solve_sart(const Problem& problem, const Survey& survey, const SolverOptions& options,
                    Array<float> image);

}  // namespace recon
