// The CPU's schedule: a thread sweeps a strip of rows, in 3D through a run of planes, so that the
// stencil's rows stay in its cache.

#include "kernels/waves/step.hpp"

#include <algorithm>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "kernels/runtime/tasks.hpp"
#include "kernels/runtime/vectorize.hpp"
#include "kernels/waves/pack.hpp"

namespace recon::waves {
namespace {

constexpr int strip_rows = 32;
constexpr int run_planes = 32;

/// Ahead of its front a field falls through the subnormal numbers, which x86 is slow to compute.
class FlushSubnormals {
#ifdef __x86_64__
 public:
  FlushSubnormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

template <int Dimensions, bool SpeedOnly, class P>
void sweep_row(const Step& step, int shot, int y, int z) {
  const Extent size = step.lattice.size;
  const CellRange range = step.reached(shot, y, z);
  const Index row = step.lattice.index(shot, {0, y, z});
  int x = range.first / P::width * P::width;
  const auto advance_to = [&]<bool NearEdge>(int end) {
    for (end = std::min(end, range.last); x < end; x += P::width) {
      const float* const centre = step.now + row + x;
      step.advance<Dimensions, SpeedOnly, NearEdge, P>(
          shot, {x, y, z}, row + x,
          [&](int axis, int d) { return P::load(centre + d * step.lattice.stride(axis)); });
    }
  };
  if (!AbsorbingEdge::covers(y, 1, size.y) &&
      (Dimensions == 2 || !AbsorbingEdge::covers(z, 1, size.z))) {
    advance_to.template operator()<true>(row_multiple);
    advance_to.template operator()<false>(size.x - row_multiple);
  }
  advance_to.template operator()<true>(size.x);
}

template <int Dimensions, bool SpeedOnly>
void sweep(const Step& step) {
  const Extent size = step.lattice.size;
  const int strips = ceil_div(size.y, strip_rows);
  const int pieces = strips * ceil_div(size.z, run_planes);
  // A thread keeps whole shots in its cache where they divide evenly. Otherwise the threads take
  // turns, since the pieces that no wave has reached cost nothing.
  const int turn = step.shots % thread_count() == 0 ? pieces : 1;
#pragma omp parallel for schedule(static, turn) if (step.shots * volume(size) > 100'000)
  for (int task = 0; task < step.shots * pieces; ++task) {
    [[maybe_unused]] const FlushSubnormals flush;
    vectorized([&](auto bytes) {
      const Step local = step;  // a private copy, which the stores cannot alias
      const int top = task % strips * strip_rows;
      const int front = task % pieces / strips * run_planes;
      for (int z = front; z < std::min(front + run_planes, size.z); ++z) {
        for (int y = top; y < std::min(top + strip_rows, size.y); ++y) {
          sweep_row<Dimensions, SpeedOnly, Pack<bytes / sizeof(float)>>(local, task / pieces, y,
                                                                        Dimensions == 3 ? z : 0);
        }
      }
    });
  }
}

}  // namespace

void run(Device device, const Step& step) {
  if constexpr (RECON_HAS_CUDA) {
    if (device.is_cuda()) return run_on_cuda(device.index, step);
  }
  with_variant(step, [&]<int Dimensions, bool SpeedOnly>() { sweep<Dimensions, SpeedOnly>(step); });
}

}  // namespace recon::waves
