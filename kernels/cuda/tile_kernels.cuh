#pragma once

#include "kernels/cuda/reduce.cuh"
#include "kernels/rays/staging.hpp"

// One block works on one tile in shared memory, a thread to a segment.

namespace recon::cuda {

inline constexpr int tile_threads = 1024;

/// The work of one thread block: tile_threads segments from `first`, and again every `stride`.
struct Job {
  Index first;
  Index end;
  int stride;
  int tile;
  float counts_per_load;  ///< the fixed-point value of the largest load (weight·y of a path)
};

struct TileWork {
  Tiling tiling;
  const Job* jobs;
  const Segment* segments;
  const Path* paths;
};

/// Calls begin(path index) and then action(segment, path, what begin returned) for this thread's
/// segments, fetching ahead so that memory's latency overlaps the arithmetic.
template <class Begin, class Action>
__device__ void for_each_segment(const TileWork& work, const Job& job, const Begin& begin,
                                 const Action& action) {
  const Segment* const segments = work.segments + job.first;
  const int count = int(job.end - job.first);
  const auto fetch = [&](int at) {
    if (at >= count) return Segment{};
    const int2 bits = __ldcs(reinterpret_cast<const int2*>(segments + at));
    return Segment{bits.x, std::int16_t(bits.y), std::int16_t(bits.y >> 16)};
  };
  int at = threadIdx.x;
  Segment segment = fetch(at);
  Segment next = fetch(at += job.stride);
  Path path = work.paths[segment.path];
  auto extra = begin(segment.path);
  while (segment.count > 0) {
    const Segment after_next = fetch(at += job.stride);
    const Path next_path = work.paths[next.path];
    const auto next_extra = begin(next.path);
    action(segment, path, extra);
    segment = next;
    next = after_next;
    path = next_path;
    extra = next_extra;
  }
}

/// Calls visit(cell, share) for each cell that a segment touches. The shared-memory bank is the
/// slab modulo 32, so lanes start at different slabs and wrap around, to avoid bank conflicts.
template <class Model, class Visit>
__device__ void walk(const Tile& tile, const Path& path, Segment segment, const Visit& visit) {
  const int end = segment.slab + segment.count;
  int lead = (threadIdx.x - segment.slab) % warp_size;
  if (lead >= segment.count) lead = lead * segment.count / warp_size;
  int slab = segment.slab + lead;
#pragma unroll(Model::voxels == 1 ? 4 : 2)
  for (int left = segment.count; left > 0; --left) {
    const auto footprint = Model::footprint(path, slab, tile.plane);
    const int cell = tile.cell(slab, footprint);
#pragma unroll
    for (int i = 0; i < Model::voxels; ++i) visit(cell + tile.corner(i), footprint.share[i]);
    if (++slab == end) slab = segment.slab;
  }
}

inline __device__ Tile tile_of(const TileWork& work, const Job& job) {
  Tile tile = work.tiling.tile(job.tile);
  tile.stride.x = 1;  // already 1; as a constant it saves a multiplication
  return tile;
}

/// Zeroed counters in shared memory, one a cell.
inline __device__ int* shared_counters(int cells) {
  extern __shared__ int4 shared[];
  for (int i = threadIdx.x; i < cells / 4; i += blockDim.x) shared[i] = {};
  __syncthreads();
  return reinterpret_cast<int*>(shared);
}

/// Copies the image into tiles. Each thread gathers one cell, since scattered reads are cached and
/// scattered writes are not.
__global__ void __launch_bounds__(block_size)
    stage_kernel(Tiling tiling, const float* image, float* staged) {
  const Tile tile = tiling.tile(int(blockIdx.x));
  const Extent held = tiling.shapes[tile.axis].held;
  const auto in_tile_order = [&](Extent xyz) {
    return Extent{xyz[tile.axis], xyz[u_axis(tile.axis)], xyz[v_axis(tile.axis)]};
  };
  const Extent inside = in_tile_order(tiling.size) - tile.origin;
  const Extent stride = in_tile_order({1, tiling.size.x, tiling.size.x * tiling.size.y});
  float* const cells = staged + Index{blockIdx.x} * tiling.cells;
  for (int row = int(blockIdx.y * blockDim.y + threadIdx.y); row < held.y * held.z;
       row += int(gridDim.y * blockDim.y)) {
    Extent at{int(threadIdx.x), row % held.y, row / held.y};
    if (at.y >= inside.y || at.z >= inside.z) continue;
    for (; at.x < min(held.x, inside.x); at.x += warp_size) {
      cells[row * held.x + at.x] = image[dot(tile.origin + at, stride)];
    }
  }
}

/// Adds each segment's sum to its path's, in units of `largest` / `counts_per_value`.
template <class Model>
__global__ void __launch_bounds__(tile_threads)
    project_kernel(TileWork work, const float* staged, const double* largest,
                   float counts_per_value, int* sums) {
  extern __shared__ int4 shared[];
  const Job job = work.jobs[blockIdx.x];
  const auto* source = reinterpret_cast<const int4*>(staged + Index{job.tile} * work.tiling.cells);
#pragma unroll 4
  for (int i = threadIdx.x; i < work.tiling.cells / 4; i += blockDim.x) shared[i] = source[i];
  __syncthreads();

  const auto* cells = reinterpret_cast<const float*>(shared);
  const Tile tile = tile_of(work, job);
  const float inverse = 1 / float(*largest);
  for_each_segment(
      work, job, [](int) { return 0; },
      [&](Segment segment, const Path& path, int) {
        float sum = 0;
        walk<Model>(tile, path, segment,
                    [&](int cell, float share) { sum += share * cells[cell]; });
        atomicAdd(sums + segment.path, __float2int_rn(sum * inverse * counts_per_value));
      });
}

/// The most counts that one addition can carry: see nearest_count.
inline constexpr float most_counts_per_load = 0x1p21F;

/// a·b rounded, for |a·b| < 2^22, without the slow conversion unit.
inline __device__ int nearest_count(float a, float b) {
  return __float_as_int(fmaf(a, b, 0x1.8p23F)) - __float_as_int(0x1.8p23F);
}

/// Adds each path's load along it, to `staged` in units of `largest` / `counts_per_load`.
template <class Model>
__global__ void __launch_bounds__(tile_threads)
    back_project_kernel(TileWork work, const float* loads, const double* largest,
                        float counts_per_load, int* staged) {
  const Job job = work.jobs[blockIdx.x];
  int* const cells = shared_counters(work.tiling.cells);
  const Tile tile = tile_of(work, job);
  const float inverse = 1 / float(*largest);
  for_each_segment(
      work, job, [&](int path) { return loads[path]; },
      [&](Segment segment, const Path& path, float load) {
        const float counts = load * inverse * job.counts_per_load;
        walk<Model>(tile, path, segment, [&](int cell, float share) {
          atomicAdd(cells + cell, nearest_count(share, counts));
        });
      });
  __syncthreads();

  int* const target = staged + Index{job.tile} * work.tiling.cells;
  const float rescale = counts_per_load / job.counts_per_load;
  for (int i = threadIdx.x; i < work.tiling.cells; i += blockDim.x) {
    if (cells[i] != 0) atomicAdd(target + i, __float2int_rn(float(cells[i]) * rescale));
  }
}

/// Bounds each job's sum of shares in any one cell, which proves that its counters cannot overflow.
template <class Model>
__global__ void __launch_bounds__(tile_threads) weight_bound_kernel(TileWork work, float* bounds) {
  constexpr int parts = 16;
  const Job job = work.jobs[blockIdx.x];
  int* const cells = shared_counters(work.tiling.cells);
  const Tile tile = tile_of(work, job);
  for_each_segment(
      work, job, [](int) { return 0; },
      [&](Segment segment, const Path& path, int) {
        walk<Model>(tile, path, segment, [&](int cell, float share) {
          atomicAdd(cells + cell, nearest_count(share, parts) + 1);
        });
      });
  __syncthreads();

  int most = 0;
  for (int i = threadIdx.x; i < work.tiling.cells; i += blockDim.x) most = max(most, cells[i]);
  const float overall = reduce_block<Largest>(float(most));
  if (threadIdx.x == 0) bounds[blockIdx.x] = overall / parts;
}

}  // namespace recon::cuda
