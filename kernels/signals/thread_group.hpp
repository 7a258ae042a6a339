#pragma once

#include <bit>

#include "kernels/runtime/arithmetic.hpp"
#include "kernels/runtime/launch.hpp"

// A thread group works on one trace: part of a warp on CUDA, one thread's vector lanes on the CPU.
// All its threads run the same scalar code and get the same results; only the loops here are
// divided among them. Ranges are first <= t < last.

namespace recon::thread_group {

/// Less than a warp, since the ranges are short and every thread repeats the scalar work.
inline constexpr int cuda_threads = 8;

/// A fold may read, and ignore, this many values past its range. Arrays must have room for them.
inline constexpr int lanes = 16;

#ifdef __CUDA_ARCH__
inline constexpr int threads = cuda_threads;

__device__ __forceinline__ unsigned group_mask() {
  return ((1U << threads) - 1) << (threadIdx.x % 32 / threads * threads);
}

template <class Action>
RECON_KERNEL void each(int first, int last, Action action) {
  for (int t = first + int(threadIdx.x % threads); t < last; t += threads) action(t);
  __syncwarp(group_mask());  // so that any thread may read what another wrote
}

template <class T, class Term, class Combine>
RECON_KERNEL T fold(int first, int last, T total, Term term, Combine combine) {
  each(first, last, [&](int t) { total = combine(total, term(t)); });
  for (int step = threads / 2; step > 0; step /= 2) {
    total = combine(total, __shfl_xor_sync(group_mask(), total, step));
  }
  return total;
}
#else
inline constexpr int threads = 1;

template <class Action>
RECON_KERNEL void each(int first, int last, Action action) {
  RECON_INDEPENDENT
  for (int t = first; t < last; ++t) action(t);
}

/// A bitwise select. The compiler would turn ?: into a branch, which does not vectorise.
template <class T>
RECON_KERNEL T masked(bool wanted, T value, T other) {
  const int mask = -int(wanted);
  return std::bit_cast<T>((std::bit_cast<int>(value) & mask) | (std::bit_cast<int>(other) & ~mask));
}

/// Most ranges are only a vector or two long, so the tail is masked and the lanes meet in a tree.
template <class T, class Term, class Combine>
RECON_KERNEL T fold(int first, int last, T neutral, Term term, Combine combine) {
  T totals[lanes];
  each(0, lanes, [&](int lane) { totals[lane] = neutral; });
  for (; first < last; first += lanes) {
    each(0, lanes, [&](int lane) {
      const T value = term(first + lane);
      totals[lane] = combine(totals[lane], masked(lane < last - first, value, neutral));
    });
  }
  each(0, 8, [&](int lane) { totals[lane] = combine(totals[lane], totals[lane + 8]); });
  each(0, 4, [&](int lane) { totals[lane] = combine(totals[lane], totals[lane + 4]); });
  return combine(combine(totals[0], totals[2]), combine(totals[1], totals[3]));
}
#endif

template <class Term>
RECON_KERNEL float sum(int first, int last, Term term) {
  return fold(first, last, 0.0F, term, [](float a, float b) { return a + b; });
}

/// −∞ for an empty range.
template <class Term>
RECON_KERNEL float largest(int first, int last, Term term) {
  return fold(first, last, -INFINITY, term, [](float a, float b) { return greater(b, a); });
}

/// `last` when there is none.
template <class Predicate>
RECON_KERNEL int first_where(int first, int last, Predicate wanted) {
  const auto place = [=](int t) { return wanted(t) ? t : last; };
  return fold(first, last, last, place, [](int a, int b) { return a < b ? a : b; });
}

template <class Body>
struct PerTrace {
  Body body;
  RECON_KERNEL void operator()(Index thread) const { body(thread / threads); }
};

/// Runs body(trace) on one thread group for each trace.
template <class Body>
void for_each_trace(Device device, Index traces, const Body& body, Index grain = 128) {
  for_each(device, device.is_cuda() ? traces * cuda_threads : traces, PerTrace<Body>{body}, grain);
}

}  // namespace recon::thread_group
