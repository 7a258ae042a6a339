#pragma once

#include <algorithm>

#include "kernels/cpu/vectorize.hpp"
#include "kernels/device.hpp"
#include "kernels/portable.hpp"

// A kernel body is a struct of pointers and numbers with a RECON_KERNEL call operator. The host
// compiler builds its CPU loop wherever it is launched; one line in a kernels/cuda/*.cu file builds
// its CUDA kernel (see kernels/cuda/launch.cuh).

namespace recon {

namespace cuda {
template <class Body>
void for_each(int device, Index count, const Body& body);
}  // namespace cuda

/// Runs body(i) for 0 <= i < count, in any order; no call may read what another writes.
/// `grain` calls make one piece of work for a CPU thread: lower it for costly bodies.
template <class Body>
void for_each(Device device, Index count, const Body& body, Index grain = 8192) {
  if (count <= 0) return;
  if constexpr (RECON_HAS_CUDA) {
    if (device.is_cuda()) return cuda::for_each(device.index, count, body);
  }
#pragma omp parallel for schedule(guided) if (count > 2 * grain)
  for (Index first = 0; first < count; first += grain) {
    vectorized([&](auto /*width*/) {
      const Body local = body;  // a private copy, which the stores cannot alias
      const Index last = std::min(count, first + grain);
#pragma omp simd
      for (Index i = first; i < last; ++i) local(i);
    });
  }
}

}  // namespace recon
