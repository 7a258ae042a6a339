#pragma once

#include "kernels/runtime/portable.hpp"

namespace recon::waves {

/// N floats that lie side by side in memory and share each operation: one vector register on the
/// CPU, and one 16-byte access of a thread on CUDA, where the address must be aligned to match.
#ifdef __CUDACC__
template <int N>
struct alignas(4 * N) Pack {
  static constexpr int width = N;
  float lane[N];

  static RECON_KERNEL Pack load(const float* from) { return *reinterpret_cast<const Pack*>(from); }
  RECON_KERNEL void store(float* to) const { *reinterpret_cast<Pack*>(to) = *this; }

  template <class Value>
  static RECON_KERNEL Pack generate(const Value& value) {
    Pack pack;
    for (int i = 0; i < N; ++i) pack.lane[i] = value(i);
    return pack;
  }
  static RECON_KERNEL Pack all(float value) {
    return generate([=](int) { return value; });
  }

  friend RECON_KERNEL Pack operator+(const Pack& a, const Pack& b) {
    return generate([&](int i) { return a.lane[i] + b.lane[i]; });
  }
  friend RECON_KERNEL Pack operator-(const Pack& a, const Pack& b) {
    return generate([&](int i) { return a.lane[i] - b.lane[i]; });
  }
  friend RECON_KERNEL Pack operator*(const Pack& a, const Pack& b) {
    return generate([&](int i) { return a.lane[i] * b.lane[i]; });
  }
  friend RECON_KERNEL Pack operator*(float k, const Pack& a) { return all(k) * a; }
};
#else
template <int N>
struct Pack {
  static constexpr int width = N;
  using Vector [[gnu::vector_size(4 * N), gnu::aligned(4), gnu::may_alias]] = float;
  Vector lane;

  static Pack load(const float* from) { return {*reinterpret_cast<const Vector*>(from)}; }
  void store(float* to) const { *reinterpret_cast<Vector*>(to) = lane; }
  static Pack all(float value) { return {value - Vector{}}; }

  friend Pack operator+(const Pack& a, const Pack& b) { return {a.lane + b.lane}; }
  friend Pack operator-(const Pack& a, const Pack& b) { return {a.lane - b.lane}; }
  friend Pack operator*(const Pack& a, const Pack& b) { return {a.lane * b.lane}; }
  friend Pack operator*(float k, const Pack& a) { return {k * a.lane}; }
};
#endif

}  // namespace recon::waves
