#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>

#include "kernels/runtime/portable.hpp"

namespace recon::on_cpu {

inline constexpr int cache_line = 64;

/// Vectors of `Bytes`, at any address and `stride` values apart.
template <class T, int Bytes>
struct Lanes {
  using Lane = std::remove_const_t<T>;
  using Register [[gnu::vector_size(Bytes)]] = Lane;
  using Unaligned [[gnu::vector_size(Bytes), gnu::aligned(1), gnu::may_alias]] = Lane;
  static constexpr int count = Bytes / sizeof(T);

  T* first;
  Index stride = count;

  Unaligned& operator[](int index) const {
    return *reinterpret_cast<Unaligned*>(const_cast<Lane*>(first) + index * stride);
  }
};

template <class Integer>
constexpr Integer round_up(Integer count, std::type_identity_t<Integer> multiple) {
  return ceil_div(count, multiple) * multiple;
}

/// A row length of at least `count` values and an odd number of cache lines, so that the rows of a
/// tile do not compete for one set of the cache.
template <class T>
constexpr int odd_pitch(int count) {
  constexpr int line = cache_line / sizeof(T);
  return (ceil_div(count, line) | 1) * line;
}

/// Copies values `first` … `first + count - 1` of a line of `size`, whose ends repeat beyond it.
template <class In, class Out>
void copy_padded(const In* line, int size, int first, int count, Out* out, int dropped_bits = 0) {
  const int begin = std::clamp(-first, 0, count);
  const int end = std::clamp(size - first, begin, count);
  std::fill(out, out + begin, line[0] >> dropped_bits);
  for (int i = begin; i < end; ++i) out[i] = line[first + i] >> dropped_bits;
  std::fill(out + end, out + count, line[size - 1] >> dropped_bits);
}

/// Transposes a square whose rows are one cache line; `from` and `to` may be the same. Each perfect
/// shuffle moves one bit of a value's row into its column.
template <class T>
void transpose_block(const T* from, Index from_pitch, T* to, Index to_pitch) {
  constexpr int side = cache_line / sizeof(T);
  constexpr int half = side * side / 2;
  alignas(cache_line) T blocks[2][2 * half];
  for (int y = 0; y < side; ++y)
    std::memcpy(&blocks[0][y * side], from + y * from_pitch, cache_line);
  for (int pair = 0; pair < std::countr_zero<unsigned>(side) / 2; ++pair) {
    for (int source = 0; source < 2; ++source) {
#pragma omp simd
      for (int i = 0; i < half; ++i) {
        blocks[1 - source][2 * i] = blocks[source][i];
        blocks[1 - source][2 * i + 1] = blocks[source][half + i];
      }
    }
  }
  for (int y = 0; y < side; ++y) std::memcpy(to + y * to_pitch, &blocks[0][y * side], cache_line);
}

}  // namespace recon::on_cpu
