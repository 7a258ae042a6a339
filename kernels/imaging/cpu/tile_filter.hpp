#pragma once

#include <span>
#include <vector>

#include "kernels/runtime/portable.hpp"

namespace recon::on_cpu {

/// Correlates a tile of floats that holds its own margins. Sums are kept in a strip of vectors that
/// lie one below another or side by side, whichever lets a loaded vector serve more taps.
class TileFilter {
 public:
  /// A tile's memory must reach to multiples of these, plus the kernel's margins.
  static constexpr int row_multiple = 16;
  static constexpr int column_multiple = 256;

  /// For `width` × `height` taps on tiles of about `rows` × `columns` whose rows are `pitch` apart.
  TileFilter(std::span<const float> taps, int width, int rows, int columns, int pitch);

  void apply(const float* in, int rows, int columns, float* out, Index out_pitch) const;

 private:
  /// Taps that act on consecutive vectors of the strip.
  struct Run {
    int offset;
    int count;
    float taps[8];
  };

  struct StripPlan {
    bool downwards;
    std::vector<Run> runs;
    double cycles;
  };

  [[nodiscard]] StripPlan plan(bool downwards, std::span<const float> taps, int width, int rows,
                               int columns) const;

  template <int Bytes>
  void apply_strip(const float* in, Index stride, float* out, Index out_stride) const;

  template <int Bytes>
  void apply_with(const float* in, int rows, int columns, float* out, Index out_pitch) const;

  int pitch_;
  StripPlan plan_;
};

}  // namespace recon::on_cpu
