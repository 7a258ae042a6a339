#pragma once

#include "kernels/signals/thread_group.hpp"
#include "kernels/signals/types.hpp"

namespace recon {

/// Whether a trace spans so few ADC counts that quantisation, not clipping, flattens its peaks.
RECON_KERNEL bool is_coarse(float low, float high) {
  constexpr float fine_counts = 200;
  return high - low < fine_counts && high == std::floor(high) && low == std::floor(low);
}

/// Converts raw windows to floats, detrends them and mutes crosstalk. Each pair has `repeats`
/// consecutive windows; missing ones become zero, and the rest are scaled to keep the mean.
struct DetrendWindows {
  const void* raw;
  bool is_int16;
  const Gate* gates;
  int columns;
  int repeats;
  int period;  ///< of the pulse, in columns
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
      const auto [low, high, sum] = summarise(x, gate.first, gate.last);
      const bool is_recorded = high > low && std::isfinite(sum);
      recorded += int(is_recorded);
      any_clipped |= is_recorded && is_clipped(x, gate, low, high);
      detrend(x, gate.first, is_recorded ? gate.last : gate.first);
    }
    clipped[pair] = std::uint8_t(any_clipped);
    if (recorded == repeats || recorded == 0) return;
    float* const all = levelled + pair * repeats * columns;
    const float gain = float(repeats) / float(recorded);
    thread_group::each(0, repeats * columns, [=](int t) { all[t] *= gain; });
  }

 private:
  struct Summary {
    float low, high, sum;
  };

  RECON_KERNEL static Summary summarise(const float* x, int first, int last) {
    return {-thread_group::largest(first, last, [=](int t) { return -x[t]; }),
            thread_group::largest(first, last, [=](int t) { return x[t]; }),
            thread_group::sum(first, last, [=](int t) { return x[t]; })};
  }

  /// Without the two extremes, of which one may be a spike.
  RECON_KERNEL static float trimmed_mean(const float* x, int first, int count) {
    const Summary all = summarise(x, first, first + count);
    return count > 2 ? (all.sum - all.low - all.high) / float(count - 2) : all.low;
  }

  /// Subtracts the line through the means of the first and last period. Otherwise the step from a
  /// drifting baseline to the muted samples would be detected as a pulse.
  RECON_KERNEL void detrend(float* x, int first, int last) const {
    const int span = std::min(period, last - first);
    const float start = trimmed_mean(x, first, span);
    const float slope =
        (trimmed_mean(x, last - span, span) - start) / float(std::max(1, last - first - span));
    const float middle = float(first) + 0.5F * float(span - 1);
    thread_group::each(0, columns, [=](int t) {
      const float value = x[t] - (start + slope * (float(t) - middle));
      x[t] = ((t >= first) & (t < last)) ? value : 0;
    });
  }

  template <class Sample>
  RECON_KERNEL void convert(const Sample* from, float* to) const {
    thread_group::each(0, columns, [=](int t) { to[t] = float(from[t]); });
  }

  /// Flat peaks count too, since a channel may saturate below the limits of the ADC.
  RECON_KERNEL bool is_clipped(const float* x, Gate gate, float low, float high) const {
    if (low == limits.low || high == limits.high) return true;
    if (is_coarse(low, high)) return false;
    if (is_int16 && greater(high, -low) >= INT16_MAX) return true;
    const auto at_limit = [=](int t) { return float(int(x[t] == low) | int(x[t] == high)); };
    constexpr float most_unclipped = 4;  // a peak and a trough, each between two equal samples
    return thread_group::sum(gate.first, gate.last, at_limit) > most_unclipped;
  }
};

/// Replaces each spike by the mean of its two neighbours. Rows must have zero offset; they are
/// padded with zeros.
struct Despike {
  /// A band-limited pulse has no sample this many times the largest of the four around it.
  static constexpr float spike_ratio = 4;
  const float* rows;
  int columns;
  float* mended;

  RECON_KERNEL void operator()(Index i) const {
    const int t = int(i % columns);
    const auto at = [&](int step) {
      return t + step >= 0 && t + step < columns ? rows[i + step] : 0;
    };
    const float around = greater(greater(std::abs(at(-2)), std::abs(at(-1))),
                                 greater(std::abs(at(1)), std::abs(at(2))));
    mended[i] = std::abs(rows[i]) > spike_ratio * around ? (at(-1) + at(1)) / 2 : rows[i];
  }
};

}  // namespace recon
