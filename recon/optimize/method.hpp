#pragma once

#include "recon/optimize/problem_scales.hpp"
#include "recon/optimize/solver.hpp"

namespace recon {

/// What `solver.method` names. Each has a file of its own, and a place in the list in solver.cpp.
struct Method {
  std::string_view name;
  /// Starts from `image`, which lies within the bounds.
  Solution (*run)(const LinearProblem&, const ProblemScales&, const SolverOptions&,
                  Array<float> image);
  /// The weight for data whose neighbours share errors of this relative size. Null for a method
  /// that takes no weight.
  double (*weight_for_scatter)(double) = nullptr;
  bool starts_coarse = false;  ///< whether the answer on a coarser grid saves it time
};

/// InputError when there is none of that name.
const Method& solver_method(std::string_view name);

}  // namespace recon
