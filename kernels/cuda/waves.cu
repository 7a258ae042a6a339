// The GPU's schedule for a wave step: a thread advances four cells along x, and reads its
// neighbours through the L1 cache. Marching along an axis with the stencil in registers was slower,
// since it leaves fewer loads in flight.

#include "kernels/cuda/launch.cuh"
#include "kernels/waves/element_taps.hpp"
#include "kernels/waves/step.hpp"
#include "kernels/waves/traces.hpp"

namespace recon::waves {
namespace {

using Quad = Pack<4>;
static_assert(Quad::width == stencil_radius, "one Quad on each side holds the stencil along x");

// A warp covers 32 × 4 cells, so that few warps touch the absorbing layers of x.
constexpr int block_quads = 8;
constexpr int block_rows = 16;

/// Blocks to a multiprocessor: as many as leave each thread registers enough.
constexpr int resident_blocks(int dimensions, bool speed_only) {
  if (dimensions == 2) return speed_only ? 8 : 6;
  return speed_only ? 6 : 5;
}

/// From this architecture on, a kernel may be started while the one before it ends.
constexpr int overlapping_launches = 90;

/// Along z, blocks are ordered by shot and then by plane, so that shots share the medium in L2.
template <int Dimensions, bool SpeedOnly>
__global__ void __launch_bounds__(block_quads* block_rows, resident_blocks(Dimensions, SpeedOnly))
    step_kernel(const __grid_constant__ Step step) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
  const Extent size = step.lattice.size;
  const int layer = step.backwards ? gridDim.z - 1 - blockIdx.z : blockIdx.z;
  const int shot = Dimensions == 2 ? layer : layer % step.shots;
  const Extent at{int(blockIdx.x * block_quads + threadIdx.x) * Quad::width,
                  int(blockIdx.y * block_rows + threadIdx.y),
                  Dimensions == 2 ? 0 : layer / step.shots};
  const CellRange range = step.reached(shot, at.y, at.z);
  if (at.x + Quad::width <= range.first || at.x >= range.last || at.y >= size.y) return;

  const Index index = step.lattice.index(shot, at);
  const float* const centre = step.now + index;
  const Quad row[3] = {Quad::load(centre - Quad::width), Quad::load(centre),
                       Quad::load(centre + Quad::width)};
  step.advance<Dimensions, SpeedOnly, true, Quad>(shot, at, index, [&](int axis, int d) {
    if (axis > 0) return Quad::load(centre + d * step.lattice.stride(axis));
    return Quad::generate([&](int i) {
      const int x = Quad::width + i + d;
      return row[x / Quad::width].lane[x % Quad::width];
    });
  });
}

}  // namespace

void run_on_cuda(int device, const Step& step) {
  with_variant(step, [&]<int Dimensions, bool SpeedOnly>() {
    const auto kernel = step_kernel<Dimensions, SpeedOnly>;
    const Extent size = step.lattice.size;
    cudaLaunchConfig_t launch{.gridDim = dim3(ceil_div(size.x / Quad::width, block_quads),
                                              ceil_div(size.y, block_rows), size.z * step.shots),
                              .blockDim = dim3(block_quads, block_rows),
                              .stream = cuda::activate(device)};
    // What counts is the code that this GPU runs, which may have been compiled for an older one.
    cudaFuncAttributes compiled{};
    cuda::check(cudaFuncGetAttributes(&compiled, kernel), "loading a kernel");
    cudaLaunchAttribute overlap{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    launch.attrs = &overlap;
    launch.numAttrs = compiled.ptxVersion >= overlapping_launches ? 1 : 0;
    cuda::check(cudaLaunchKernelEx(&launch, kernel, step), "launching a kernel");
  });
}

}  // namespace recon::waves

RECON_CUDA_FOR_EACH(recon::waves::Inject);
RECON_CUDA_FOR_EACH(recon::thread_group::PerTrace<recon::waves::Record>);
RECON_CUDA_FOR_EACH_VOXEL(recon::waves::Accumulate);
RECON_CUDA_FOR_EACH(recon::waves::TransformTraces);
RECON_CUDA_FOR_EACH(recon::waves::DelaySpectra);
