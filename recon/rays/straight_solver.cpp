#include "recon/rays/straight_solver.hpp"

#include "kernels/solvers/refine.hpp"
#include "recon/geometry/spatial_order.hpp"
#include "recon/optimize/distributed_operator.hpp"
#include "recon/optimize/method.hpp"
#include "recon/rays/ray_operator.hpp"

namespace recon {
namespace {

/// Below these, thinning the rays or halving the grid would save less than it costs.
constexpr double fewest_rays = 40'000;
constexpr int fewest_voxels_across = 64;
constexpr int most_thinnings = 3;
/// Beyond this, the voxels are the work, and a coarser level keeps every ray.
constexpr double most_voxels_per_ray = 20;

constexpr double coarse_slack = 8;

Grid halved(const Grid& grid) {
  Grid coarse = grid;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    coarse.size.at(axis) = ceil_div(grid.size[axis], 2);
    coarse.spacing.at(axis) = grid.lengths()[axis] / coarse.size[axis];
  }
  return coarse;
}

/// An evenly scattered quarter of the rays, the same in any order and for a ray's reverse.
std::vector<std::int32_t> quarter(const RaySet& rays, int thinnings) {
  // Steps of the R2 sequence, in 64-bit fractions.
  constexpr std::array<std::uint64_t, 2> step{0xC13FA9A902A6328F, 0x91E10DA5C79E7B1D};
  const auto ranks = spatial_ranks(rays.points);
  std::vector<std::int32_t> rows(rays.size() + 1);
  std::size_t count = 0;
  for (std::int32_t row = 0; row < rays.size(); ++row) {
    const auto [low, high] = std::minmax(ranks[rays.ends[row].from], ranks[rays.ends[row].to]);
    const std::uint64_t hash = low * step[0] + high * step[1];
    rows[count] = row;
    count += hash >> (62 - 2 * thinnings) == 0 ? 1 : 0;
  }
  rows.resize(count);
  return rows;
}

}  // namespace

StraightSolver::StraightSolver(Device device, const RaySet& rays, const Grid& grid,
                               const RaySettings& settings, std::string method,
                               Communicator& communicator, int thinnings)
    : method_(std::move(method)),
      grid_(grid),
      matrix_(distributed(ray_operator(device, rays, grid, settings), communicator)),
      bundles_(bundle_rays(device, rays)) {
  if (!solver_method(method_).starts_coarse ||
      std::max({grid.size.x, grid.size.y, grid.size.z}) < fewest_voxels_across) {
    return;
  }
  const double count = communicator.total(double(rays.size()));
  if (count >= fewest_rays && thinnings < most_thinnings) {
    const std::vector<std::int32_t> rows = quarter(rays, thinnings);
    coarser_rows_ = Array<std::int32_t>(device, rows);
    coarser_ = std::make_unique<StraightSolver>(device, part_of(rays, rows), halved(grid), settings,
                                                method_, communicator, thinnings + 1);
  } else if (double(grid.voxels()) > most_voxels_per_ray * count) {
    coarser_ = std::make_unique<StraightSolver>(device, rays, halved(grid), settings, method_,
                                                communicator, thinnings);
  }
}

Solution StraightSolver::solve(const Array<float>& data, const Array<float>& weights,
                               SolverOptions options) const {
  Array<float> start;
  if (coarser_ && options.start == nullptr) {
    const Solution coarse = solve_coarser(data, weights, options);
    start = Array<float>(data.device(), grid_.voxels());
    for_each_voxel(data.device(), grid_.size,
                   Refine{{coarse.image.data(), coarser_->grid_.size}, grid_.size, start.data()});
    options.start = &start;
    // Finer voxels only lessen the model's error.
    options.most_weight = std::min(options.most_weight, coarse.convergence.weight);
  }
  return recon::solve(method_, {*matrix_, grid_, data, weights, bundles()}, options);
}

Solution StraightSolver::solve_coarser(const Array<float>& data, const Array<float>& weights,
                                       const SolverOptions& options) const {
  const Device device = data.device();
  const auto sampled = [&](const Array<float>& values) {
    if (!coarser_rows_) return values.clone();
    Array<float> sample(device, coarser_rows_->size());
    for_each(device, sample.size(),
             CopyToRows{coarser_rows_->data(), values.data(), sample.data()});
    return sample;
  };
  return coarser_->solve(sampled(data), sampled(weights),
                         {.weight = options.weight,
                          .bounds = options.bounds,
                          .negligible = options.negligible,
                          .background = options.background,
                          .sigma = options.sigma,
                          .is_final = false,
                          .slack = coarse_slack});
}

}  // namespace recon
