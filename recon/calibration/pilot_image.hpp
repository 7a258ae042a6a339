#pragma once

#include "recon/geometry/links.hpp"
#include "recon/rays/straight_solver.hpp"

namespace recon {

/// A quick image from a sample of one slice's links, to tell what the object explains of them.
class PilotImage {
 public:
  /// It has at most about `voxels` voxels, and is solved from at most `rays` of the links.
  PilotImage(const ScanGeometry& geometry, std::span<const Link> links, double voxels, Index rays);

  /// Solves for an image of the links' values that is nowhere below `lowest`, and returns its
  /// integral along each link. NaN counts as 0.
  std::vector<double> explain(std::span<const double> values, double lowest = -INFINITY);

  /// The links, in the coordinates of the solve.
  [[nodiscard]] const RaySet& rays() const { return rays_; }

 private:
  RaySet rays_;
  Grid grid_;

  std::vector<std::int32_t> solved_;
  std::optional<StraightSolver> solver_;
  std::unique_ptr<LinearOperator> to_all_;
};

}  // namespace recon
