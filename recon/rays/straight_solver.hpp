#pragma once

#include <memory>
#include <optional>

#include "recon/core/communicator.hpp"
#include "recon/rays/bundles.hpp"
#include "recon/rays/ray_settings.hpp"

namespace recon {

/// Solves for any number of images along one set of straight rays, with one set-up.
/// The default solver starts from the answer to a far cheaper problem: voxels twice the size and,
/// where there are many rays, a quarter of them.
class StraightSolver {
 public:
  /// The communicator's other ranks hold the other rays.
  StraightSolver(Device device, const RaySet& rays, const Grid& grid, const RaySettings& settings,
                 std::string method, Communicator& communicator = single_process(),
                 int thinnings = 0);

  [[nodiscard]] LinearOperator& matrix() const { return *matrix_; }
  [[nodiscard]] RowGroups bundles() const { return row_groups(bundles_); }

  [[nodiscard]] Solution solve(const Array<float>& data, const Array<float>& weights,
                               SolverOptions options) const;

 private:
  [[nodiscard]] Solution solve_coarser(const Array<float>& data, const Array<float>& weights,
                                       const SolverOptions& options) const;

  std::string method_;
  Grid grid_;
  std::unique_ptr<LinearOperator> matrix_;
  RayGroups bundles_;
  std::unique_ptr<StraightSolver> coarser_;
  std::optional<Array<std::int32_t>> coarser_rows_;  ///< unset: all
};

}  // namespace recon
