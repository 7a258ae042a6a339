#pragma once

#include <algorithm>
#include <numbers>

#include "kernels/signals/thread_group.hpp"
#include "kernels/signals/types.hpp"

namespace recon {

struct Phasor {
  float re, im;

  [[nodiscard]] RECON_KERNEL float power() const { return re * re + im * im; }

  /// By a polynomial that is good to a millionth of a radian, and several times as fast as atan2.
  [[nodiscard]] RECON_KERNEL float angle() const {
    constexpr float pi = std::numbers::pi_v<float>;
    constexpr float terms[] = {0.00665807F, -0.03310461F, 0.07899910F, -0.13195862F,
                               0.19796881F, -0.33316001F, 0.99999562F};
    const float x = std::abs(re);
    const float y = std::abs(im);
    const float ratio = lesser(x, y) / greater(x, y);
    float series = 0;
    for (const float term : terms) series = series * (ratio * ratio) + term;
    const float acute = pi / 4 + std::copysign(pi / 4 - ratio * series, y - x);
    return std::copysign(pi / 2 - std::copysign(pi / 2 - acute, re), im);
  }

  [[nodiscard]] RECON_KERNEL Phasor times_conjugate(Phasor b) const {
    return {re * b.re + im * b.im, im * b.re - re * b.im};
  }
};

/// The analytic signal: a band-passed window and its Hilbert transform.
struct Analytic {
  const float* re;
  const float* im;

  [[nodiscard]] RECON_KERNEL Analytic from(Index t) const { return {re + t, im + t}; }
  [[nodiscard]] RECON_KERNEL float power(int t) const { return re[t] * re[t] + im[t] * im[t]; }

  [[nodiscard]] RECON_KERNEL float energy(int first, int last) const {
    return thread_group::sum(first, last, [*this](int t) { return power(t); });
  }

  /// Σ this(t + lag) · conj(other(t))
  [[nodiscard]] RECON_KERNEL Phasor correlate(Analytic other, int lag, int first, int last) const {
    const float* const a = re;
    const float* const b = im;
    const float* const c = other.re;
    const float* const d = other.im;
    return {thread_group::sum(first, last,
                              [=](int t) { return a[t + lag] * c[t] + b[t + lag] * d[t]; }),
            thread_group::sum(first, last,
                              [=](int t) { return b[t + lag] * c[t] - a[t + lag] * d[t]; })};
  }
};

struct Envelope {
  Analytic windows;
  float* envelope;

  RECON_KERNEL void operator()(Index i) const { envelope[i] = std::sqrt(windows.from(i).power(0)); }
};

/// Finds the first pulse of each window.
struct DetectArrivals {
  /// Peak power over noise power that counts as a pulse. Noise alone exceeds it in 1% of windows.
  static constexpr float least_snr = 30;
  /// Power relative to the peak's, at the onset (5% in amplitude) and at the AIC's floor (2%).
  static constexpr float peak_to_onset = 400, peak_to_floor = 2500;

  Analytic windows;
  const Gate* gates;
  int columns;
  int usable_columns;  ///< a matched filter leaves the rest incomplete
  int width;           ///< of the pulse's envelope at half maximum, in samples
  float threshold;     ///< the least amplitude of a first arrival, relative to the largest
  bool use_aic;
  Arrival* arrivals;

  RECON_KERNEL void operator()(Index row) const {
    const int last = std::min(gates[row].last, usable_columns);
    arrivals[row] = detect(windows.from(row * columns), gates[row].first, last);
  }

 private:
  [[nodiscard]] RECON_KERNEL Arrival detect(Analytic z, int first, int last) const {
    Arrival arrival;
    const int quarter = (last - first) / 4;
    if (quarter < 2) return arrival;
    arrival.noise = INFINITY;
    for (int from = first; from < first + 4 * quarter; from += quarter) {
      arrival.noise = lesser(arrival.noise, z.energy(from, from + quarter) / float(quarter));
    }
    const auto power = [z](int t) { return z.power(t); };
    const float most = thread_group::largest(first, last, power);
    arrival.heard = most > least_snr * arrival.noise;
    if (!arrival.heard) return arrival;

    const auto first_above = [z](int from, int to, float level) {
      return thread_group::first_where(from, to, [=](int t) { return z.power(t) >= level; });
    };
    const float level = greater(threshold * threshold * most, 0.7F * least_snr * arrival.noise);
    const int front = first_above(first, last, level);
    const int reach = std::min(last, front + width + 1);
    arrival.power = thread_group::largest(front, reach, power);
    arrival.peak = first_above(front, reach, 0.9999F * arrival.power);
    const int earliest = std::max(first, arrival.peak - 2 * width);
    const int half = first_above(earliest, arrival.peak, arrival.power / 4);
    // Rejects a pulse that the gate cuts. A long burst may peak near an end, so it also passes if
    // the envelope is low there: under 1/10 of the peak at the start, and 1/2 at the end.
    const bool begins = half - width / 3 > first || 100 * z.power(first) < arrival.power;
    const bool ends = arrival.peak + width / 2 < last ||
                      (half + width < last && 4 * z.power(last - 1) < arrival.power);
    arrival.found = begins && ends;
    if (!arrival.found) return arrival;

    arrival.rise = crossing(z, half, arrival.power / 4);
    arrival.onset = use_aic ? akaike_onset(z, std::max(first, half - 2 * width), arrival)
                            : threshold_onset(z, first, half, arrival);
    const int from = std::max(first, half - width);
    const int to = std::min(last, half + 5 * width);
    arrival.energy = z.energy(from, to) - arrival.noise * float(to - from);
    arrival.frequency = z.correlate(z, 1, from, to - 1).angle();
    return arrival;
  }

  /// Where the envelope passes a level, just before column `above`.
  RECON_KERNEL static float crossing(Analytic z, int above, float level) {
    const float low = std::sqrt(z.power(above - 1));
    const float high = std::sqrt(z.power(above));
    return float(above) -
           (high > low ? clamped((high - std::sqrt(level)) / (high - low), 0, 1) : 0);
  }

  /// Walks back down the leading edge to the onset level, 3 times the noise, or a local minimum.
  RECON_KERNEL static float threshold_onset(Analytic z, int first, int t, const Arrival& arrival) {
    const float level = greater(arrival.power / peak_to_onset, 3 * arrival.noise);
    while (t - 1 > first && z.power(t - 1) > level && z.power(t - 1) < z.power(t)) --t;
    return crossing(z, t, level);
  }

  /// Onset by the Akaike information criterion, averaged with Akaike weights (Zhang, Thurber and
  /// Rowe, BSSA 93, 2003). The floor keeps the logarithms finite on noise-free traces.
  RECON_KERNEL static float akaike_onset(Analytic z, int first, const Arrival& arrival) {
    const int last = arrival.peak + 1;
    const float floor = arrival.power / peak_to_floor;
    const float total = z.energy(first, last);
    float before = 0;
    float least = INFINITY;
    float weights = 0;
    float moment = 0;
    for (int t = first + 1; t < last; ++t) {
      before += z.power(t - 1);
      const auto quiet = float(t - first);
      const auto loud = float(last - t);
      const float aic = quiet * std::log(before / quiet + floor) +
                        loud * std::log((total - before) / loud + floor);
      const float lower = lesser(aic, least);
      const float fade = std::exp((lower - least) / 2);
      const float weight = std::exp((lower - aic) / 2);
      weights = fade * weights + weight;
      moment = fade * moment + weight * (float(t) - 0.5F);
      least = lower;
    }
    return moment / weights;
  }
};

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
