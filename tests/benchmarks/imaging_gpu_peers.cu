// imaging_gpu_peers FRAMES: the cases of imaging_bench by NPP, and blending through texture
// objects.

#include <nppi_filtering_functions.h>

#include "kernels/cuda/cuda_backend.hpp"
#include "kernels/imaging/bodies.hpp"
#include "tests/benchmarks/imaging_timer.hpp"

namespace recon {
namespace {

constexpr int columns = 1920;

NppStreamContext npp_context() {
  const auto ask = [](cudaDeviceAttr which) { return cuda::attribute(0, which); };
  return {cuda::activate(0),
          0,
          ask(cudaDevAttrMultiProcessorCount),
          ask(cudaDevAttrMaxThreadsPerMultiProcessor),
          ask(cudaDevAttrMaxThreadsPerBlock),
          static_cast<size_t>(ask(cudaDevAttrMaxSharedMemoryPerBlock)),
          ask(cudaDevAttrComputeCapabilityMajor),
          ask(cudaDevAttrComputeCapabilityMinor),
          cudaStreamNonBlocking};
}

/// NPP gets the stack as one tall image, which is its fastest way though wrong between frames.
void time_npp(const ImagingTimer& time, const Array<float>& in, Array<float>& out) {
  const NppiSize image{columns, static_cast<int>(in.size() / columns)};
  const NppStreamContext context = npp_context();
  constexpr int pitch = columns * sizeof(float);
  for (const int size : {3, 5, 7, 9, 15, 31}) {
    const Array<float> taps = noise<float>(time.device, size * size);
    time(fmt::format("filter {}", size), [&] {
      const NppStatus status = nppiFilterBorder_32f_C1R_Ctx(
          in.data(), pitch, image, {0, 0}, out.data(), pitch, image, taps.data(), {size, size},
          {size / 2, size / 2}, NPP_BORDER_REPLICATE, context);
      if (status != NPP_SUCCESS) throw Error("NPP failed with status {}", static_cast<int>(status));
    });
  }
}

__global__ void blend_textures(cudaTextureObject_t a, cudaTextureObject_t b, uint4* out,
                               body::BlendJob job) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < job.count)
    out[i] = body::blend_chunk({tex1Dfetch<uint4>(a, i)}, {tex1Dfetch<uint4>(b, i)}, job).whole;
}

cudaTextureObject_t texture_of(const Array<float>& array) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {const_cast<float*>(array.data()),
                         {32, 32, 32, 32, cudaChannelFormatKindUnsigned},
                         array.bytes()};
  const cudaTextureDesc reading{};
  cudaTextureObject_t texture = 0;
  cuda::check(cudaCreateTextureObject(&texture, &resource, &reading, nullptr), "making a texture");
  return texture;
}

void time_textures(const ImagingTimer& time, const Array<float>& a, Array<float>& out) {
  const Array<float> b = a.clone();
  const cudaTextureObject_t textures[]{texture_of(a), texture_of(b)};
  const body::BlendJob job{0.3F, 0, 0.7F, 0, body::PIXEL_FLOAT, 1, a.size() / 4};
  time("blend float32", [&] {
    blend_textures<<<ceil_div<Index>(job.count, 256), 256, 0, cuda::activate(0)>>>(
        textures[0], textures[1], reinterpret_cast<uint4*>(out.data()), job);
    cuda::check(cudaGetLastError(), "blending");
  });
}

}  // namespace
}  // namespace recon

int main(int argc, char** argv) {
  using namespace recon;
  const ImagingTimer time{choose_device("cuda", 0)};
  const Array<float> in =
      noise<float>(time.device, Index{argc > 1 ? std::stoi(argv[1]) : 32} * 1080 * columns);
  Array<float> out(time.device, in.size());
  time_npp(time, in, out);
  time_textures(time, in, out);
}
