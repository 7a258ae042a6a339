#pragma once

#include "kernels/signals/detect.hpp"

namespace recon {

/// Moves each onset to where the unfiltered trace first leaves the noise, however weak that first
/// arrival is beside the later ones. Akaike's criterion splits the trace into two variances: Maeda,
/// Zisin 38 (1985). A band-pass would ring ahead of the break, so the trace is only smoothed.
struct FindFirstBreaks {
  /// Of the pulse's height. It stands in for the noise that a simulated trace lacks.
  static constexpr float least_noise = 1e-3F;

  const float* traces;
  const Gate* gates;
  int columns;
  int period;  ///< in columns
  Arrival* arrivals;

  RECON_KERNEL void operator()(Index row) const {
    Arrival arrival = arrivals[row];
    if (!arrival.found) return;
    const float* const x = traces + row * columns;
    const int span = std::max(1, period / 8);
    const int first = std::max(gates[row].first + span, arrival.peak - 8 * period);
    const int end = std::min(gates[row].last, arrival.peak + period / 2 + 1);
    const float height = thread_group::largest(first, end, [=](int t) { return std::abs(x[t]); });
    const int last = std::min(end, span + 1 + thread_group::first_where(first, end, [=](int t) {
                                     return std::abs(x[t]) > 0.6F * height;
                                   }));
    const auto smoothed = [=](int t) {
      float sum = 0;
      for (int k = 0; k < span; ++k) sum += x[t - k];
      return sum / (float(span) * height);
    };
    float total = 0;
    float total_squares = 0;
    for (int t = first; t < last; ++t)
      total += smoothed(t), total_squares += smoothed(t) * smoothed(t);

    float sum = 0;
    float squares = 0;
    float least = INFINITY;
    for (int t = first; t + 1 < last; ++t) {
      sum += smoothed(t), squares += smoothed(t) * smoothed(t);
      const auto quiet = float(t + 1 - first);
      const auto loud = float(last - t - 1);
      const float baseline = sum / quiet;
      const float before =
          greater(squares / quiet - baseline * baseline, 0) + least_noise * least_noise;
      const float after =
          (total_squares - squares - 2 * baseline * (total - sum)) / loud + baseline * baseline;
      const float criterion =
          quiet * std::log(before) + loud * std::log(after + least_noise * least_noise);
      if (2 * quiet < float(period) || !(criterion < least)) continue;
      least = criterion;
      arrival.onset = float(t) + 0.5F - 0.25F * float(span - 1);
      arrival.clarity = 1 / std::sqrt(before);
    }
    arrivals[row] = arrival;
  }
};

}  // namespace recon
