#pragma once

#include "kernels/rays/models.hpp"

namespace recon {

/// Calls visit(column, metres) for each matrix entry in a ray's `step`-th slab from its start.
template <class Model, class Visit>
RECON_KERNEL void visit_entries(const Path& path, int step, Extent size, const Visit& visit) {
  const int slab = path.backwards ? path.end_slab() - 1 - step : path.first_slab() + step;
  const auto footprint = Model::footprint(path, slab, Plane(size, path.axis));
  const Extent stride{1, size.x, size.x * size.y};
  for (int i = 0; i < Model::voxels; ++i) {
    if (footprint.share[i] <= 0) continue;
    visit(slab * stride[path.axis] + (footprint.u + i % 2) * stride[u_axis(path.axis)] +
              (footprint.v + i / 2) * stride[v_axis(path.axis)],
          footprint.share[i] * path.weight);
  }
}

RECON_KERNEL int step_count(const Path& path) { return path.end_slab() - path.first_slab(); }

struct CountEntries {
  Tracer tracer;
  Index* counts;

  RECON_KERNEL void operator()(Index ray) const {
    tracer.with_model([&]<class Model>(Model) {
      const Path path = tracer.trace<Model>(tracer.ends[ray]);
      int count = 0;
      if constexpr (Model::voxels == 1) {
        count = step_count(path);
      } else {
        for (int step = 0; step < step_count(path); ++step) {
          visit_entries<Model>(path, step, tracer.grid.size, [&](int, float) { ++count; });
        }
      }
      counts[ray] = count;
    });
  }
};

struct FillRows {
  Tracer tracer;
  const Index* offsets;
  std::int32_t* columns;
  float* values;

  /// One ray's step, written from entry `at` on. Returns the next free entry.
  template <class Model>
  RECON_KERNEL Index write(const Path& path, int step, Index at) const {
    visit_entries<Model>(path, step, tracer.grid.size, [&](int column, float metres) {
      columns[at] = column;
      values[at++] = metres;
    });
    return at;
  }

  RECON_KERNEL void operator()(Index ray) const {
    tracer.with_model([&]<class Model>(Model) {
      const Path path = tracer.trace<Model>(tracer.ends[ray]);
      Index at = offsets[ray];
      for (int step = 0; step < step_count(path); ++step) at = write<Model>(path, step, at);
    });
  }
};

}  // namespace recon
