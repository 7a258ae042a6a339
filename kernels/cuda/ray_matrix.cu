#include "kernels/cuda/reduce.cuh"
#include "kernels/rays/ray_groups.hpp"
#include "kernels/rays/trace_matrix.hpp"

RECON_CUDA_FOR_EACH(recon::KeyRays);
RECON_CUDA_FOR_EACH(recon::MarkLastOfKey);
RECON_CUDA_FOR_EACH(recon::GroupRows);
RECON_CUDA_FOR_EACH(recon::SumGroups);
RECON_CUDA_FOR_EACH(recon::CopyToRows);
RECON_CUDA_FOR_EACH(recon::CountEntries);

namespace recon::cuda {
namespace {

/// With one entry a step, the warp walks its rays' entries as one run, in aligned stores.
template <class Model>
__device__ void fill_by_entry(const FillRows& rows, const Path* paths, const Index* offsets,
                              int lane) {
  const Index first = offsets[0];
  const Index end = offsets[warp_size];
  int ray = 0;
  for (Index at = first / warp_size * warp_size + lane; at < end; at += warp_size) {
    if (at < first) continue;
    while (at >= offsets[ray + 1]) ++ray;
    rows.write<Model>(Path(paths[ray]), int(at - offsets[ray]), at);
  }
}

/// Otherwise each lane takes a step of the same ray, and a scan across the warp places its entries.
template <class Model>
__device__ void fill_by_step(const FillRows& rows, const Path* paths, const Index* offsets,
                             int lane) {
  for (int ray = 0; ray < warp_size; ++ray) {
    const Path path = paths[ray];
    Index at = offsets[ray];
    for (int step = lane; step - lane < step_count(path); step += warp_size) {
      const bool inside = step < step_count(path);
      int own = 0;
      if (inside) {
        visit_entries<Model>(path, step, rows.tracer.grid.size, [&](int, float) { ++own; });
      }
      int through = own;
      for (int back = 1; back < warp_size; back *= 2) {
        const int earlier = __shfl_up_sync(whole_warp, through, back);
        if (lane >= back) through += earlier;
      }
      if (inside) rows.write<Model>(path, step, at + through - own);
      at += __shfl_sync(whole_warp, through, warp_size - 1);
    }
  }
}

/// Each thread traces one ray; then each warp writes out its 32 rays together.
template <class Model>
__global__ void __launch_bounds__(block_size) fill_kernel(Index rays, FillRows rows) {
  __shared__ Path paths[block_size];
  __shared__ Index offsets[block_size + 1];
  const Index ray = thread_index();
  paths[threadIdx.x] = ray < rays ? rows.tracer.trace<Model>(rows.tracer.ends[ray]) : Path{};
  offsets[threadIdx.x + 1] = rows.offsets[std::min(ray + 1, rays)];
  if (threadIdx.x == 0) offsets[0] = rows.offsets[ray];
  __syncthreads();

  const int lane = threadIdx.x % warp_size;
  const int first = threadIdx.x - lane;
  if constexpr (Model::voxels == 1) {
    fill_by_entry<Model>(rows, paths + first, offsets + first, lane);
  } else {
    fill_by_step<Model>(rows, paths + first, offsets + first, lane);
  }
}

}  // namespace

void fill_rows(int device, Index rays, const FillRows& rows) {
  rows.tracer.with_model([&]<class Model>(Model) {
    fill_kernel<Model><<<blocks_for(rays), block_size, 0, activate(device)>>>(rays, rows);
  });
  check_launch();
}

}  // namespace recon::cuda
