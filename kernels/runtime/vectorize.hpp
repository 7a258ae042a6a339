#pragma once

#include <type_traits>

namespace recon {

/// The vector width, in bytes, that a body passed to `vectorized` is being compiled for.
template <int Bytes>
using VectorBytes = std::integral_constant<int, Bytes>;

/// The widest vectors that this processor has: 16, 32 or 64 bytes. The environment variable
/// RECON_VECTOR_BYTES lowers it, so that one machine can test every variant.
int vector_bytes();

namespace detail {

template <class Body>
[[gnu::flatten]] void run_baseline(const Body& body) {
  body(VectorBytes<16>{});
}

#ifdef __x86_64__
template <class Body>
[[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2,popcnt")]] void run_avx2(const Body& body) {
  body(VectorBytes<32>{});
}

template <class Body>
[[gnu::flatten, gnu::target("avx512f,avx512bw,avx512dq,avx512vl,fma,bmi,bmi2,popcnt")]] void
run_avx512(const Body& body) {
  body(VectorBytes<64>{});
}
#endif

}  // namespace detail

/// Calls body(VectorBytes<N>{}), with all that it calls inlined and compiled for this processor's
/// vectors, so that one binary is both portable and fast. Use it inside a parallel region, not
/// around one: OpenMP outlines a region before inlining.
template <class Body>
void vectorized(const Body& body) {
#ifdef __x86_64__
  if (vector_bytes() == 64) return detail::run_avx512(body);
  if (vector_bytes() == 32) return detail::run_avx2(body);
#endif
  detail::run_baseline(body);
}

}  // namespace recon
