#include <algorithm>

#include "kernels/cuda/tile_kernels.cuh"
#include "kernels/rays/tiled_setup.hpp"

RECON_CUDA_FOR_EACH(recon::TracePaths);
RECON_CUDA_FOR_EACH(recon::CutPaths);
RECON_CUDA_FOR_EACH(recon::FindChunks);
RECON_CUDA_FOR_EACH(recon::FindRuns);

namespace recon::cuda {
namespace {

/// Half of an int's range; the other half absorbs rounding.
constexpr float most_counts = 0x1p30F;

int shared_bytes(int device) {
  constexpr int for_reductions = 1024;
  return attribute(device, cudaDevAttrMaxSharedMemoryPerBlockOptin) - for_reductions;
}

/// Splits the runs into jobs of about equal size, a few for each multiprocessor. A run's jobs
/// interleave, so that each gets long and short segments alike.
std::vector<Job> plan_jobs(const TiledRays& rays) {
  const Index wanted = 8 * attribute(rays.device().index, cudaDevAttrMultiProcessorCount);
  const Index per_job = std::clamp<Index>(rays.segments.size() / wanted, 2 * tile_threads, 1 << 16);
  std::vector<Job> jobs;
  for (std::size_t run = 0; run + 1 < rays.run_starts.size(); ++run) {
    const Index first = rays.run_starts[run];
    const Index end = rays.run_starts[run + 1];
    const int parts = int(ceil_div(end - first, per_job));
    for (int part = 0; part < parts; ++part) {
      jobs.push_back(
          {first + part * tile_threads, end, parts * tile_threads, int(run % rays.tiling.tiles)});
    }
  }
  return jobs;
}

class TiledProducts final : public Products {
 public:
  explicit TiledProducts(TiledRays rays)
      : rays_(std::move(rays)),
        image_(Array<float>::zeros(rays_.device(), rays_.tiling.staged_cells())),
        back_projection_(rays_.device(), image_.size()),
        sums_(rays_.device(), rays_.paths.size()),
        loads_(rays_.device(), rays_.paths.size()),
        largest_(rays_.device(), 1) {
    const Extent size = rays_.tiling.size;
    counts_per_value_ = most_counts / float(std::max({size.x, size.y, size.z}));
    prepare_jobs();
  }

  void forward(const float* x, float* y) override {
    reduce<Largest>(device(), volume(rays_.tiling.size), Magnitude{x}, largest_.data());
    const dim3 blocks(rays_.tiling.tiles, 32);
    const dim3 block(warp_size, block_size / warp_size);
    stage_kernel<<<blocks, block, 0, activate(device())>>>(rays_.tiling, x, image_.data());
    check_launch();
    sums_.zero();
    rays_.tracer.with_model([&]<class Model>(Model) {
      run_jobs(project_kernel<Model>, image_.data(), largest_.data(), counts_per_value_,
               sums_.data());
    });
    for_each(rays_.device(), rays_.distinct.rows.size(),
             SpreadToRows(rays_, sums_.data(), {largest_.data(), 1 / counts_per_value_}, y));
  }

  void adjoint(const float* y, float* x) override {
    reduce<Largest>(device(), loads_.size(), CollectRows(rays_, y, loads_.data()), largest_.data());
    back_projection_.zero();
    rays_.tracer.with_model([&]<class Model>(Model) {
      run_jobs(back_project_kernel<Model>, loads_.data(), largest_.data(), counts_per_load_,
               back_projection_.data());
    });
    const SumUnit unit{largest_.data(), 1 / counts_per_load_};
    for_each_voxel(device(), rays_.tiling.size,
                   UnstageImage<int>{Cells(rays_), back_projection_.data(), unit, x});
  }

 private:
  [[nodiscard]] int device() const { return rays_.device().index; }

  /// Plans the jobs, and chooses the largest fixed-point scales that cannot overflow.
  void prepare_jobs() {
    std::vector<Job> jobs = plan_jobs(rays_);
    jobs_ = Array<Job>(rays_.device(), jobs);
    Array<float> weight_bounds(rays_.device(), jobs_.size());
    rays_.tracer.with_model(
        [&]<class Model>(Model) { run_jobs(weight_bound_kernel<Model>, weight_bounds.data()); });

    std::vector<float> of_tile(rays_.tiling.tiles, 1);
    const std::vector<float> of_job = weight_bounds.to_host();
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      jobs[i].counts_per_load = std::min(most_counts / of_job[i], most_counts_per_load);
      of_tile[jobs[i].tile] += of_job[i];
    }
    counts_per_load_ = most_counts / std::ranges::max(of_tile);
    jobs_.upload(jobs);
  }

  template <class Kernel, class... Arguments>
  void run_jobs(Kernel* kernel, Arguments... arguments) {
    if (jobs_.empty()) return;
    cudaStream_t stream = activate(device());
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               shared_bytes(device())),
          "reserving shared memory");
    const TileWork work{rays_.tiling, jobs_.data(), rays_.segments.data(), rays_.paths.data()};
    kernel<<<unsigned(jobs_.size()), tile_threads, rays_.tiling.cells * sizeof(float), stream>>>(
        work, arguments...);
    check_launch();
  }

  TiledRays rays_;
  Array<Job> jobs_;
  Array<float> image_;
  Array<int> back_projection_;
  Array<int> sums_;
  Array<float> loads_;
  Array<double> largest_;
  float counts_per_value_ = 0;
  float counts_per_load_ = 0;
};

}  // namespace

TileRequest tile_request(int device, int dimensions) {
  constexpr int most_cells = 45'000;  // larger tiles take the L1 cache that fetching paths needs
  return {.depth = dimensions == 2 ? 2 * warp_size : warp_size,
          .most_cells = std::min(shared_bytes(device) / int(sizeof(float)), most_cells),
          .slabs_fastest = true};
}

std::unique_ptr<Products> tiled_products(const Tracer& tracer, RayGroups rays) {
  const Tiling tiling = tiling_for(rays.ends.device(), tracer);
  // A chunk's paths stay in the L2 cache while its tiles are worked on.
  const Index chunk = std::max<Index>(1 << 19, Index{4096} * tiling.tiles);
  return std::make_unique<TiledProducts>(TiledRays(tracer, tiling, std::move(rays), chunk));
}

}  // namespace recon::cuda
