#pragma once

#include <complex>
#include <optional>
#include <span>
#include <vector>

#include "kernels/runtime/array.hpp"

namespace recon::on_cpu {

/// Overlap-save correlation by FFT, for large kernels. The left half of a tile is the real part of
/// one transform and the right half its imaginary part. Vector lanes are columns.
class FourierFilter {
 public:
  /// Whether the FFT is estimated to be faster than direct summation.
  static bool suits(std::span<const float> taps, int width, int rows, int columns);

  /// For `width` × `height` taps on frames of `rows` × `columns`.
  FourierFilter(std::span<const float> taps, int width, int rows, int columns);

  [[nodiscard]] int tile_rows() const { return down_ - height_ + 1; }
  [[nodiscard]] int tile_columns() const { return 2 * (across_ - width_ + 1); }
  [[nodiscard]] Index scratch_size() const {
    return 4 * Index{down_} * across_ + 2 * slab * std::max(down_, across_);
  }

  /// As TileFilter::apply, using `scratch_size()` floats at `scratch`. Whole taps on whole values
  /// give exact sums. Returns false when rounding would spoil those, or when a NaN, or the rounding
  /// of values far larger than their neighbours, would spoil the whole tile.
  bool apply(const float* in, int pitch, int rows, int columns, float* scratch, float* out,
             Index out_pitch) const;

  static constexpr int slab = 16;  ///< columns that are transformed together

 private:
  template <class Load>
  void transform_columns(const Load& load, float* work, float* transposed) const;

  int width_;
  int height_;
  int across_;  ///< the transform's sizes
  int down_;
  std::vector<std::complex<float>> twiddles_;  ///< e^(-iπk/n) at n + k, for n = 1, 2, 4, …
  Array<float> spectrum_;
  std::optional<float> largest_exact_;  ///< of whole values; unset unless the taps are whole
};

}  // namespace recon::on_cpu
