#pragma once

#include <algorithm>

#include "kernels/geometry/vec3.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/runtime/vectorize.hpp"

// A kernel body is a struct of pointers and numbers with a RECON_KERNEL call operator. The host
// compiler builds its CPU loop wherever it is launched; one line in a kernels/cuda/*.cu file builds
// its CUDA kernel (see kernels/cuda/launch.cuh).

namespace recon {

/// A voxel, and which of its neighbours exist.
struct Site {
  Extent at;
  Index index;
  Vec3<bool> has_previous;
  Vec3<bool> has_next;
};

RECON_KERNEL Site site_at(Extent at, Extent size) {
  return {at,
          (Index{at.z} * size.y + at.y) * size.x + at.x,
          {at.x > 0, at.y > 0, at.z > 0},
          {at.x + 1 < size.x, at.y + 1 < size.y, at.z + 1 < size.z}};
}

namespace cuda {
template <class Body>
void for_each(int device, Index count, const Body& body);
template <class Body>
void for_each_voxel(int device, Extent size, const Body& body);
}  // namespace cuda

inline constexpr Index default_grain = 8192;

/// The CPU side of for_each, for bodies that have a schedule of their own on CUDA.
template <class Body>
void for_each_on_cpu(Index count, const Body& body, Index grain = default_grain) {
#pragma omp parallel for schedule(guided) if (count > 2 * grain)
  for (Index first = 0; first < count; first += grain) {
    vectorized([&](auto /*width*/) {
      const Body local = body;  // a private copy, which the stores cannot alias
      const Index last = std::min(count, first + grain);
      RECON_INDEPENDENT
      for (Index i = first; i < last; ++i) local(i);
    });
  }
}

/// Runs body(i) for 0 <= i < count, in any order; no call may read what another writes.
/// `grain` calls make one piece of work for a CPU thread: lower it for costly bodies.
template <class Body>
void for_each(Device device, Index count, const Body& body, Index grain = default_grain) {
  if (count <= 0) return;
  if constexpr (RECON_HAS_CUDA) {
    if (device.is_cuda()) return cuda::for_each(device.index, count, body);
  }
  for_each_on_cpu(count, body, grain);
}

template <class Body>
void for_each_voxel_on_cpu(Extent size, const Body& body) {
#pragma omp parallel for schedule(static) if (volume(size) > 30'000)
  for (int row = 0; row < size.y * size.z; ++row) {
    vectorized([&](auto /*width*/) {
      const Body local = body;
      const Site first = site_at({0, row % size.y, row / size.y}, size);
      const int last = size.x - 1;
      // With the row's ends apart, the loop between them has no branch that depends on x.
      const auto visit = [&](int x, bool has_previous, bool has_next) {
        local(Site{{x, first.at.y, first.at.z},
                   first.index + x,
                   {has_previous, first.has_previous.y, first.has_previous.z},
                   {has_next, first.has_next.y, first.has_next.z}});
      };
      local(first);
      RECON_INDEPENDENT
      for (int x = 1; x < last; ++x) visit(x, true, true);
      if (last > 0) visit(last, true, false);
    });
  }
}

/// As for_each, with body(Site) for every voxel of a grid.
template <class Body>
void for_each_voxel(Device device, Extent size, const Body& body) {
  if constexpr (RECON_HAS_CUDA) {
    if (device.is_cuda()) return cuda::for_each_voxel(device.index, size, body);
  }
  for_each_voxel_on_cpu(size, body);
}

}  // namespace recon
