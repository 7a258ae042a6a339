#pragma once

#include "kernels/rays/models.hpp"
#include "kernels/rays/tiling.hpp"

// Kernel bodies that cut rays into segments.

namespace recon {

struct TracePaths {
  Tracer tracer;
  Tiling tiling;
  Path* paths;
  float* weights;
  Index* segment_counts;

  RECON_KERNEL void operator()(Index ray) const {
    tracer.with_model([&]<class Model>(Model) {
      const Path path = tracer.trace<Model>(tracer.ends[ray]);
      int count = 0;
      tiling.cut<Model>(path, [&](int, int, int) { ++count; });
      paths[ray] = path;
      weights[ray] = path.weight;
      segment_counts[ray] = count;
    });
  }
};

/// Orders segments by tile and then longest first.
RECON_KERNEL std::uint32_t segment_key(int tile, int count) {
  return std::uint32_t(tile) << 8 | std::uint32_t(255 - count);
}

struct CutPaths {
  Tracer tracer;
  Tiling tiling;
  const Path* paths;
  const Index* offsets;
  std::uint32_t* keys;
  Segment* segments;

  RECON_KERNEL void operator()(Index ray) const {
    tracer.with_model([&]<class Model>(Model) {
      Index at = offsets[ray];
      tiling.cut<Model>(Path(paths[ray]), [&](int tile, int slab, int count) {
        keys[at] = segment_key(tile, count);
        segments[at++] = {std::int32_t(ray), std::int16_t(slab), std::int16_t(count)};
      });
    });
  }
};

struct FindChunks {
  const Index* offsets;
  Index paths;
  Index chunk_paths;
  Index* chunk_starts;

  RECON_KERNEL void operator()(Index chunk) const {
    chunk_starts[chunk] = offsets[std::min(chunk * chunk_paths, paths)];
  }
};

struct FindRuns {
  const std::uint32_t* keys;
  const Index* chunk_starts;
  int tiles;
  Index* run_starts;

  RECON_KERNEL void operator()(Index run) const {
    const std::uint32_t first_key = segment_key(int(run % tiles), 255);
    Index low = chunk_starts[run / tiles];
    for (Index high = chunk_starts[run / tiles + 1]; low < high;) {
      const Index middle = (low + high) / 2;
      if (keys[middle] < first_key) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    run_starts[run] = low;
  }
};

}  // namespace recon
