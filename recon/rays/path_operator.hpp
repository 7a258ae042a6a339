#pragma once

#include <memory>

#include "recon/optimize/linear_operator.hpp"
#include "recon/rays/path_finder.hpp"

namespace recon {

/// How a delay depends on the medium beside its path.
struct PathKernel {
  double wavelength = 0;   ///< m; 0 for a thin ray
  double longest_ray = 0;  ///< m

  /// A kernel widens along its path in this many steps.
  static constexpr int fresnel_bands = 4;
};

/// The system matrix of the finder's present paths, in metres, with a row for each of its rays.
/// `storage` is "matrix" or "on_the_fly". The finder must outlive it.
std::unique_ptr<LinearOperator> path_operator(const PathFinder& finder, const Grid& grid,
                                              PathKernel kernel, std::string_view storage);

}  // namespace recon
