#pragma once

#include "kernels/arithmetic.hpp"
#include "kernels/launch.hpp"

// A team works on one trace: a warp on CUDA, and one thread's vector lanes on the CPU. All its
// members run the same scalar code and get the same results; only the loops here are shared out.
// Ranges are first <= t < last.

namespace recon::team {

inline constexpr int warp = 32;

#ifdef __CUDA_ARCH__
inline constexpr int threads = warp;
#define RECON_TEAM_LOOP(clause) for (int t = first + int(threadIdx.x % warp); t < last; t += warp)
#else
inline constexpr int threads = 1;
#define RECON_TEAM_LOOP(clause) _Pragma(#clause) for (int t = first; t < last; ++t)
#endif

template <class T, class Combine>
RECON_KERNEL T across_members(T value, [[maybe_unused]] Combine combine) {
#ifdef __CUDA_ARCH__
  for (int step = warp / 2; step > 0; step /= 2) {
    value = combine(value, __shfl_xor_sync(~0U, value, step));
  }
#endif
  return value;
}

template <class Action>
RECON_KERNEL void each(int first, int last, Action action) {
  RECON_TEAM_LOOP(omp simd) action(t);
}

template <class Term>
RECON_KERNEL float sum(int first, int last, Term term) {
  float total = 0;
  RECON_TEAM_LOOP(omp simd reduction(+ : total)) total += term(t);
  return across_members(total, [](float a, float b) { return a + b; });
}

/// −∞ for an empty range.
template <class Term>
RECON_KERNEL float largest(int first, int last, Term term) {
  float most = -INFINITY;
  RECON_TEAM_LOOP(omp simd reduction(max : most)) most = greater(term(t), most);
  return across_members(most, [](float a, float b) { return greater(a, b); });
}

/// `last` when there is none.
template <class Predicate>
RECON_KERNEL int first_where(int first, int last, Predicate wanted) {
  int found = last;
  RECON_TEAM_LOOP(omp simd reduction(min : found)) {
    const int candidate = wanted(t) ? t : last;
    found = candidate < found ? candidate : found;
  }
  return across_members(found, [](int a, int b) { return a < b ? a : b; });
}

template <class Body>
struct PerTrace {
  Body body;
  RECON_KERNEL void operator()(Index thread) const { body(thread / threads); }
};

/// Runs body(trace) on one team for each trace.
template <class Body>
void for_each_trace(Device device, Index traces, const Body& body) {
  for_each(device, device.is_cuda() ? traces * warp : traces, PerTrace<Body>{body}, 128);
}

}  // namespace recon::team
