#pragma once

#include "kernels/signals/team.hpp"
#include "kernels/signals/types.hpp"

namespace recon {

/// Raw windows to floats without offset or crosstalk. A pair has `repeats` windows in a row. Those
/// not recorded become zero, and the others are scaled so that the mean of all is theirs.
struct Level {
  const void* raw;
  bool is_int16;
  const Gate* gates;
  int columns;
  int repeats;
  float* levelled;
  std::uint8_t* clipped;

  RECON_KERNEL void operator()(Index pair) const {
    if (is_int16) return run(static_cast<const std::int16_t*>(raw), pair);
    run(static_cast<const float*>(raw), pair);
  }

 private:
  struct Range {
    float low, high, mean;
    [[nodiscard]] RECON_KERNEL bool recorded() const { return high > low && std::isfinite(mean); }
  };

  template <class Sample>
  RECON_KERNEL static Range range_of(const Sample* x, int first, int last) {
    return {-team::largest(first, last, [=](int t) { return -float(x[t]); }),
            team::largest(first, last, [=](int t) { return float(x[t]); }),
            team::sum(first, last, [=](int t) { return float(x[t]); }) / float(last - first)};
  }

  /// An amplifier's limits are not known, but a pulse that meets them has flat tops. So has a
  /// faint one of few counts.
  template <class Sample>
  RECON_KERNEL static bool is_clipped(const Sample* x, int first, int last, Range range) {
    const bool counts = range.high == std::floor(range.high) && range.low == std::floor(range.low);
    if (counts && range.high - range.low < 200) return false;
    if (sizeof(Sample) == 2 && greater(range.high, -range.low) >= INT16_MAX) return true;
    const float low = range.low;
    const float high = range.high;
    const auto at_limit = [=](int t) { return (float(x[t]) == low) | (float(x[t]) == high); };
    return team::sum(first, last, [=](int t) { return at_limit(t) ? 1.0F : 0.0F; }) > 4;
  }

  template <class Sample>
  RECON_KERNEL void run(const Sample* all, Index pair) const {
    const int first = gates[pair].first;
    const int last = gates[pair].last;
    const Index start = pair * repeats * columns;
    int recorded = 0;
    for (Index k = 0; k < repeats; ++k) {
      recorded += int(repeats == 1 || range_of(all + start + k * columns, first, last).recorded());
    }
    bool any_clipped = false;
    for (Index k = 0; k < repeats; ++k) {
      const Sample* const x = all + start + k * columns;
      float* const out = levelled + start + k * columns;
      const Range range = range_of(x, first, last);
      const int end = range.recorded() ? last : first;
      const float mean = range.mean;
      const float gain = float(repeats) / float(recorded);
      team::each(0, columns, [=](int t) {
        const float value = gain * (float(x[t]) - mean);
        out[t] = (t >= first) & (t < end) ? value : 0;
      });
      any_clipped |= range.recorded() && is_clipped(x, first, last, range);
    }
    clipped[pair] = std::uint8_t(any_clipped);
  }
};

}  // namespace recon
