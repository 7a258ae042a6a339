#pragma once

#include "kernels/signals/crew.hpp"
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
    const Gate gate = gates[pair];
    int recorded = 0;
    bool any_clipped = false;
    for (Index row = pair * repeats; row < (pair + 1) * repeats; ++row) {
      float* const x = levelled + row * columns;
      if (is_int16) convert(static_cast<const std::int16_t*>(raw) + row * columns, x);
      if (!is_int16) convert(static_cast<const float*>(raw) + row * columns, x);
      const float low = -crew::largest(gate.first, gate.last, [=](int t) { return -x[t]; });
      const float high = crew::largest(gate.first, gate.last, [=](int t) { return x[t]; });
      const float mean = crew::sum(gate.first, gate.last, [=](int t) { return x[t]; }) /
                         float(gate.last - gate.first);
      const bool is_recorded = high > low && std::isfinite(mean);
      recorded += int(is_recorded);
      any_clipped |= is_recorded && is_clipped(x, gate, low, high);
      const int end = is_recorded ? gate.last : gate.first;
      crew::each(0, columns, [=](int t) {
        const float value = x[t] - mean;
        x[t] = (t >= gate.first) & (t < end) ? value : 0;
      });
    }
    clipped[pair] = std::uint8_t(any_clipped);
    if (recorded == repeats || recorded == 0) return;
    float* const all = levelled + pair * repeats * columns;
    const float gain = float(repeats) / float(recorded);
    crew::each(0, repeats * columns, [=](int t) { all[t] *= gain; });
  }

 private:
  template <class Sample>
  RECON_KERNEL void convert(const Sample* from, float* to) const {
    crew::each(0, columns, [=](int t) { to[t] = float(from[t]); });
  }

  /// An amplifier's limits are not known, but a pulse that meets them has flat tops. So has a
  /// faint one of few counts.
  RECON_KERNEL bool is_clipped(const float* x, Gate gate, float low, float high) const {
    if (high - low < 200 && high == std::floor(high) && low == std::floor(low)) return false;
    if (is_int16 && greater(high, -low) >= INT16_MAX) return true;
    const auto at_limit = [=](int t) { return float(int(x[t] == low) | int(x[t] == high)); };
    return crew::sum(gate.first, gate.last, at_limit) > 4;
  }
};

}  // namespace recon
