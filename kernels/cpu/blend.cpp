#include <algorithm>

#include "kernels/cpu/imaging.hpp"
#include "kernels/cpu/vectorize.hpp"

namespace recon::on_cpu {
namespace {

constexpr Index piece = 4096;  // values; a piece of sums stays in the first-level cache
constexpr Index worth_threads = 16 * piece;

template <class T>
void blend_piece(const T* a, const T* b, T* out, Index count, body::BlendJob job) {
  job.type = static_cast<int>(pixel_type_of<T>());
#pragma GCC ivdep
  for (Index i = 0; i < count; ++i) body::blend_one(a, b, out, i, job);
}

template <class T>
void sum_piece(const T* in, float* out, Index count, const body::SumJob& job) {
  if (job.overwrite) std::fill_n(out, count, 0.0F);
  for (int k = 0; k < job.terms; ++k) {
    const float weight = job.weights[k];
    const T* term = in + job.starts[k];
    for (Index i = 0; i < count; ++i) out[i] += weight * term[i];
  }
}

}  // namespace

void blend(const void* a, const void* b, void* out, const body::BlendJob& job) {
  with_pixel_type(static_cast<PixelType>(job.type), [&]<class T>(T) {
#pragma omp parallel for if (job.count > worth_threads)
    for (Index first = 0; first < job.count; first += piece) {
      vectorized([&](auto /*width*/) {
        blend_piece(static_cast<const T*>(a) + first, static_cast<const T*>(b) + first,
                    static_cast<T*>(out) + first, std::min(piece, job.count - first), job);
      });
    }
  });
}

void sum_frames(const void* in, float* out, FrameShape shape, const body::SumJob& job) {
  const Index size = shape.frame_size();
  with_pixel_type(static_cast<PixelType>(job.type), [&]<class T>(T) {
#pragma omp parallel for collapse(2) if (shape.size() > worth_threads)
    for (Index frame = 0; frame < shape.frames; ++frame) {
      for (Index first = 0; first < size; first += piece) {
        vectorized([&](auto /*width*/) {
          sum_piece(static_cast<const T*>(in) + frame * job.group_size + first,
                    out + frame * size + first, std::min(piece, size - first), job);
        });
      }
    }
  });
}

}  // namespace recon::on_cpu
