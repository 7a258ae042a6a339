#include "kernels/rays/trace_matrix.hpp"

#include "kernels/runtime/launch.hpp"
#include "kernels/runtime/primitives.hpp"

namespace recon {
namespace {

constexpr Index rays_per_task = 256;

void fill_rows(Device device, Index rays, const FillRows& rows) {
  if constexpr (RECON_HAS_CUDA) {
    if (device.is_cuda()) return cuda::fill_rows(device.index, rays, rows);
  }
  for_each_on_cpu(rays, rows, rays_per_task);
}

}  // namespace

CsrMatrix trace_matrix(Device device, const Tracer& tracer, Index rays) {
  auto offsets = Array<Index>::zeros(device, rays + 1);
  for_each(device, rays, CountEntries{tracer, offsets.data()}, rays_per_task);
  const Index entries = counts_to_offsets(offsets);

  CsrMatrix matrix{tracer.grid.voxels(), std::move(offsets), {device, entries}, {device, entries}};
  if (entries > 0) {
    fill_rows(device, rays,
              {tracer, matrix.offsets.data(), matrix.columns.data(), matrix.values.data()});
  }
  return matrix;
}

}  // namespace recon
