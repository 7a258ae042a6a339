#include <map>
#include <vector>

#include "kernels/cuda/cuda_backend.hpp"
#include "kernels/imaging/bodies.hpp"
#include "kernels/imaging/gpu.hpp"

namespace recon::gpu {

void launch_cuda(int index, const Launch& launch) {
#define ENTRY(name) \
  { #name, reinterpret_cast < const void*>(body::name) }
  static const std::map<std::string_view, const void*> kernels{
      ENTRY(convert_to_float), ENTRY(blend_chunks),   ENTRY(sum_frames),
      ENTRY(overlay_frames),   ENTRY(convolve_3),     ENTRY(convolve_5),
      ENTRY(convolve_7),       ENTRY(convolve_tiles), ENTRY(measure_rows),
      ENTRY(merge_parts),      ENTRY(choose_scales),  ENTRY(make_features),
      ENTRY(match_blocks),     ENTRY(match_blocks_5), ENTRY(match_blocks_11),
      ENTRY(describe_pixels),  ENTRY(follow_paths),   ENTRY(choose_disparities),
      ENTRY(check_matches),    ENTRY(fill_gaps),      ENTRY(median_filter)};
  std::vector<void*> values;
  for (const Argument& argument : launch.arguments) {
    values.push_back(const_cast<void*>(argument.value));
  }
  cuda::check(cudaLaunchKernel(kernels.at(launch.kernel), dim3(launch.groups), dim3(launch.threads),
                               values.data(), 0, cuda::activate(index)),
              "launching a kernel");
}

}  // namespace recon::gpu
