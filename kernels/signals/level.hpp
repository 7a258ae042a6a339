#pragma once

#include "kernels/signals/crew.hpp"
#include "kernels/signals/types.hpp"

namespace recon {

/// Whether a trace is of so few counts that its tops are flat without clipping.
RECON_KERNEL bool is_coarse(float low, float high) {
  return high - low < 200 && high == std::floor(high) && low == std::floor(low);
}

/// Raw windows to floats without offset or crosstalk. A pair has `repeats` windows in a row. Those
/// not recorded become zero, and the others are scaled so that the mean of all is theirs.
struct Level {
  const void* raw;
  bool is_int16;
  const Gate* gates;
  int columns;
  int repeats;
  SampleLimits limits;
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
      // The ends go on beyond the gate, since a step from drift to zero would pass for a pulse.
      const bool is_open = gate.first < gate.last;
      const float before = is_open ? x[gate.first] : 0;
      const float after = is_open ? x[gate.last - 1] : 0;
      const float low = -crew::largest(gate.first, gate.last, [=](int t) { return -x[t]; });
      const float high = crew::largest(gate.first, gate.last, [=](int t) { return x[t]; });
      const float mean = crew::sum(gate.first, gate.last, [=](int t) { return x[t]; }) /
                         float(gate.last - gate.first);
      const bool is_recorded = high > low && std::isfinite(mean);
      recorded += int(is_recorded);
      any_clipped |= is_recorded && is_clipped(x, gate, low, high);
      crew::each(0, columns, [=](int t) {
        const float inside = x[t];
        const float value = (t < gate.first ? before : t < gate.last ? inside : after) - mean;
        x[t] = is_recorded ? value : 0;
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

  /// A channel may have limits of its own, but a pulse that goes well past them has flat tops.
  RECON_KERNEL bool is_clipped(const float* x, Gate gate, float low, float high) const {
    if (low == limits.low || high == limits.high) return true;
    if (is_coarse(low, high)) return false;
    if (is_int16 && greater(high, -low) >= INT16_MAX) return true;
    const auto at_limit = [=](int t) { return float(int(x[t] == low) | int(x[t] == high)); };
    return crew::sum(gate.first, gate.last, at_limit) > 4;
  }
};

}  // namespace recon
