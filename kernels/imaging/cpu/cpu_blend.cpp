#include <algorithm>

#include "kernels/imaging/cpu/cpu_imaging.hpp"
#include "kernels/runtime/vectorize.hpp"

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

template <class T>
void blend_as(const T* a, const T* b, T* out, const body::BlendJob& job) {
#pragma omp parallel for if (job.count > worth_threads)
  for (Index first = 0; first < job.count; first += piece) {
    vectorized([&](auto /*width*/) {
      blend_piece(a + first, b + first, out + first, std::min(piece, job.count - first), job);
    });
  }
}

template <class T>
void sum_as(const T* in, float* out, FrameShape shape, const body::SumJob& job) {
  const Index size = shape.frame_size();
#pragma omp parallel for collapse(2) if (shape.size() > worth_threads)
  for (Index frame = 0; frame < shape.frames; ++frame) {
    for (Index first = 0; first < size; first += piece) {
      vectorized([&](auto /*width*/) {
        sum_piece(in + frame * job.group_size + first, out + frame * size + first,
                  std::min(piece, size - first), job);
      });
    }
  }
}

}  // namespace

void blend(const void* a, const void* b, void* out, const body::BlendJob& job) {
  with_pixel_type(static_cast<PixelType>(job.type), [&]<class T>(T) {
    blend_as(static_cast<const T*>(a), static_cast<const T*>(b), static_cast<T*>(out), job);
  });
}

void sum_frames(const void* in, float* out, FrameShape shape, const body::SumJob& job) {
  with_pixel_type(static_cast<PixelType>(job.type),
                  [&]<class T>(T) { sum_as(static_cast<const T*>(in), out, shape, job); });
}

}  // namespace recon::on_cpu
