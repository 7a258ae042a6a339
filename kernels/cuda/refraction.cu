#include "kernels/cuda/reduce.cuh"
#include "kernels/refraction/path_segments.hpp"
#include "kernels/refraction/radial_filter.hpp"
#include "kernels/refraction/time_fields.hpp"

RECON_CUDA_REDUCE(recon::Largest, recon::eikonal::SlownessAndSpeed);
RECON_CUDA_FOR_EACH(recon::eikonal::Seed);
RECON_CUDA_FOR_EACH_VOXEL(recon::eikonal::ReadTimes);
RECON_CUDA_FOR_EACH_VOXEL(recon::FilterStep);
RECON_CUDA_FOR_EACH_VOXEL(recon::SampleSlowness);
RECON_CUDA_FOR_EACH(recon::TraceKnots);
RECON_CUDA_FOR_EACH(recon::AddDetours);
RECON_CUDA_FOR_EACH(recon::ReadDelays);
RECON_CUDA_REDUCE(recon::Add, recon::CountFailures);
RECON_CUDA_FOR_EACH(recon::CountPathSegments);
RECON_CUDA_FOR_EACH(recon::FillPathSegments);
RECON_CUDA_FOR_EACH(recon::AddPathSegments);
RECON_CUDA_FOR_EACH(recon::CopyToPathSegments);

namespace recon::cuda {
namespace {

constexpr int sweep_threads = 1024;

/// Nodes with equal x + y + z are not in each other's stencils, so updating them in parallel gives
/// the same result as a sequential sweep.
template <int Dimensions>
__device__ bool sweep_plane(const eikonal::Fields& fields, const eikonal::Sweep<Dimensions>& sweep,
                            eikonal::FieldSource source, int plane) {
  const Extent size = fields.size;
  const int first_z = max(0, plane - (size.x - 1) - (size.y - 1));
  const int layers = min(size.z - 1, plane) - first_z + 1;
  const int longest = min(min(size.x, size.y), plane + 1);
  bool any_changed = false;
  for (int i = threadIdx.x / eikonal_lanes; i < layers * longest; i += blockDim.x / eikonal_lanes) {
    const int layer = Dimensions == 3 ? i / longest : 0;
    const int diagonal = plane - first_z - layer;
    const int y = max(0, diagonal - (size.x - 1)) + i - layer * longest;
    if (y > diagonal || y >= size.y) continue;
    const Extent at = sweep.at({diagonal - y, y, first_z + layer});
    const Index node = fields.node(blockIdx.x, at);
    if (!sweep.is_active(node)) continue;
    float* const excess = fields.excess + node * eikonal_lanes + threadIdx.x % eikonal_lanes;
    if (!sweep.update(excess, at, sweep.slowness(at), source)) continue;
    sweep.activate_neighbours(node);
    any_changed = true;
  }
  return any_changed;
}

template <int Dimensions>
__global__ void __launch_bounds__(sweep_threads) sweep_kernel(eikonal::Fields fields) {
  const eikonal::FieldSource source =
      fields.sources[blockIdx.x * eikonal_lanes + threadIdx.x % eikonal_lanes];
  const int planes = fields.size.x + fields.size.y + fields.size.z - 2;
  for (int number = 1; number <= eikonal::Sweep<Dimensions>::most; ++number) {
    const eikonal::Sweep<Dimensions> sweep(fields, number);
    bool changed = false;
    for (int plane = 0; plane < planes; ++plane) {
      changed |= sweep_plane(fields, sweep, source, plane);
      __syncthreads();
    }
    if (__syncthreads_or(changed) == 0) return;
  }
}

}  // namespace

void sweep_groups(int device, Index groups, const eikonal::Fields& fields) {
  const Extent size = fields.size;
  const int widest = std::min(size.x, size.y) * size.z * eikonal_lanes;
  const int threads = std::min(sweep_threads, ceil_div(widest, warp_size) * warp_size);
  const auto kernel = size.z > 1 ? sweep_kernel<3> : sweep_kernel<2>;
  kernel<<<unsigned(groups), threads, 0, activate(device)>>>(fields);
  check_launch();
}

}  // namespace recon::cuda
