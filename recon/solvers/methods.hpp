#pragma once

#include "recon/solvers/solver.hpp"
#include "recon/solvers/survey.hpp"

namespace recon {

// Each starts from `image`, which lies within the bounds.
Solution solve_tv(const LinearProblem& problem, const Survey& survey, const SolverOptions& options,
                  Array<float> image);
Solution solve_lsqr(const LinearProblem& problem, const Survey& survey,
                    const SolverOptions& options, Array<float> image);
Solution solve_sart(const LinearProblem& problem, const Survey& survey,
                    const SolverOptions& options, Array<float> image);

}  // namespace recon
