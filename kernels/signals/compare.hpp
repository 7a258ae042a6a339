#pragma once

#include "kernels/signals/detect.hpp"

namespace recon {

/// One pulse in its window.
struct PulseView {
  Analytic z;
  int columns;
  Arrival arrival;
};

/// The lag of a pulse behind a reference pulse, in samples, from their cross-correlation.
struct PulseLag {
  float upright;   ///< the correlation peak nearest to the maximum of its envelope
  float inverted;  ///< the nearest trough: the lag if the polarity is reversed
  float period;
  bool is_inverted;
  float incoherence;  ///< 1 − the squared normalised correlation
  float noise_share;  ///< the part of `incoherence` that noise accounts for

  [[nodiscard]] RECON_KERNEL float nearest() const { return is_inverted ? inverted : upright; }
};

/// Climbs the envelope of the complex cross-correlation, which cannot skip a cycle, from the lag
/// between the leading edges. The phase at the maximum gives the subsample lag.
RECON_KERNEL PulseLag correlate_pulses(const PulseView& pulse, const PulseView& reference,
                                       int width) {
  constexpr float pi = std::numbers::pi_v<float>;
  const int from = std::max(0, reference.arrival.peak - 3 * width / 2);
  const int to = std::min(reference.columns, reference.arrival.peak + 3 * width / 2 + 1);
  const auto at = [&](int lag) {
    return pulse.z.correlate(reference.z, lag, std::max(from, -lag),
                             std::min(to, pulse.columns - lag));
  };
  int lag = int(std::floor(pulse.arrival.rise - reference.arrival.rise + 0.5F));
  Phasor before = at(lag - 1);
  Phasor best = at(lag);
  Phasor after = at(lag + 1);
  for (int step = 0; step < width / 2; ++step) {
    if (after.power() > best.power()) {
      before = best, best = after, after = at(++lag + 1);
    } else if (before.power() > best.power()) {
      after = best, best = before, before = at(--lag - 1);
    } else {
      break;
    }
  }
  // Scaled, so that fourth powers of any unit stay within a float.
  const float energy = pulse.z.energy(std::max(0, from + lag), std::min(pulse.columns, to + lag));
  const float reference_energy = reference.z.energy(from, to);
  const float scale = 1 / (std::sqrt(energy) * std::sqrt(reference_energy));
  const auto scaled = [=](Phasor c) { return Phasor{scale * c.re, scale * c.im}; };
  before = scaled(before), best = scaled(best), after = scaled(after);

  // A parabola through the log powers (a Gaussian fit) locates the maximum between samples.
  const float fall = std::log(best.power() / before.power());
  const float rise = std::log(after.power() / best.power());
  const float offset = fall > rise ? clamped(0.5F * (fall + rise) / (fall - rise), -1, 1) : 0;
  const Phasor early = best.times_conjugate(before);
  const Phasor late = after.times_conjugate(best);
  const float turn = Phasor{early.re + late.re, early.im + late.im}.angle();
  const float phase = best.angle() + turn * offset;
  const float to_peak = phase - 2 * pi * std::floor(phase / (2 * pi) + 0.5F);
  const float to_trough = to_peak - std::copysign(pi, to_peak);
  const float peak = float(lag) + offset;
  return {peak - to_peak / turn,
          peak - to_trough / turn,
          2 * pi / turn,
          std::abs(to_peak) > pi / 2,
          greater(0, 1 - best.power() * std::exp(0.25F * (fall + rise) * offset)),
          float(to - from) *
              (pulse.arrival.noise / energy + reference.arrival.noise / reference_energy)};
}

/// The analysed windows of the object's scan, or of the water shot.
struct WindowsView {
  Analytic windows;
  const Gate* gates;
  const Arrival* arrivals;  ///< null for a water shot that is absent
  const std::uint8_t* clipped;
  double start;  ///< the time of a trace's first sample, in samples
};

/// Turns the object's and the water's arrivals into a pick.
struct CompareArrivals {
  WindowsView object;
  WindowsView water;
  PulseView model;
  bool is_model_clipped;
  bool pulses_ring;        ///< the pulse has a long ring-down
  const float* disparity;  ///< for the stereo picker
  int columns;
  int width;
  float spread;  ///< the standard deviation of the pulse's spectrum, in radians per sample
  float rate;    ///< of sampling, in Hz
  Picker picker;
  TracePick* picks;

  RECON_KERNEL void operator()(Index row) const {
    const bool has_water = water.arrivals != nullptr;
    const PulseView pulse{object.windows.from(row * columns), columns, object.arrivals[row]};
    const PulseView reference =
        has_water ? PulseView{water.windows.from(row * columns), columns, water.arrivals[row]}
                  : model;
    const double start = object.start + object.gates[row].start;
    const double water_start = has_water ? water.start + water.gates[row].start : 0;

    TracePick pick{.noise = pulse.arrival.noise, .flags = pick_tried};
    if (pulse.arrival.heard && reference.arrival.heard) pick.flags |= pick_heard;
    if (object.clipped[row] != 0 || (has_water && water.clipped[row] != 0)) {
      pick.flags |= pick_clipped;
    }
    if (has_water && reference.arrival.found) {
      const PulseLag found = correlate_pulses(reference, model, width);
      pick.water_time = seconds(water_start + model.arrival.rise + found.nearest());
      if (found.is_inverted) pick.flags |= pick_water_inverted;
    }
    if (pulse.arrival.found) pick.onset = seconds(start + pulse.arrival.onset);
    if (pulse.arrival.found && reference.arrival.found) {
      time(pulse, reference, row, has_water ? start - water_start : start + model.arrival.rise,
           pick);
      pick.loss =
          10 * std::log10((has_water ? reference.arrival.energy : 1) / pulse.arrival.energy);
      pick.frequency = pulse.arrival.frequency * rate / two_pi;
      pick.water_frequency = reference.arrival.frequency * rate / two_pi;
    }
    picks[row] = pick;
  }

 private:
  static constexpr float two_pi = 2 * std::numbers::pi_v<float>;
  /// Phase and edge weigh equally at a distortion of even_distortion + edge_noise·(noise / power).
  /// The second term keeps noisy picks on the phase, which noise disturbs less than the edge.
  static constexpr float even_distortion = 0.003F, edge_noise = 20;

  [[nodiscard]] RECON_KERNEL float seconds(double samples) const { return float(samples) / rate; }

  RECON_KERNEL void time(const PulseView& pulse, const PulseView& reference, Index row,
                         double shift, TracePick& pick) const {
    if (picker == Picker::first_break) {
      // In a faint trace the first lobe may be lost, and the next taken for it.
      constexpr float radians_at_unit_clarity = 30;
      const float error = radians_at_unit_clarity / greater(pulse.arrival.clarity, 1);
      pick.delay = pick.inverted_delay =
          seconds(shift + pulse.arrival.onset - reference.arrival.onset);
      pick.sigma =
          std::sqrt(least_phase_variance + error * error) / (model.arrival.frequency * rate);
      return;
    }
    const PulseLag found = correlate_pulses(pulse, reference, width);
    const float noise = pulse.arrival.noise / pulse.arrival.power +
                        reference.arrival.noise / reference.arrival.power;
    // Attenuation shifts the spectrum by Δω but keeps the phase. That is no distortion, though it
    // costs a Gaussian pulse 1 − exp(−Δω²/4σ²) of its coherence.
    const float lowered = (pulse.arrival.frequency - reference.arrival.frequency) / spread;
    const float distortion =
        greater(0, found.incoherence - found.noise_share - (1 - std::exp(-lowered * lowered / 4)));

    // Multipath biases the phase, so `share` moves a distorted pick towards the leading edge.
    float share = picker == Picker::envelope || picker == Picker::aic ? 1 : 0;
    const bool is_clipped =
        (pick.flags & pick_clipped) != 0 || (water.arrivals == nullptr && is_model_clipped);
    if (picker == Picker::combined && !is_clipped) {
      share = distortion / (distortion + even_distortion + edge_noise * noise);
    }
    const float edge = picker == Picker::aic ? pulse.arrival.onset - reference.arrival.onset
                                             : pulse.arrival.rise - reference.arrival.rise;
    const auto delay = [&](float lag) {
      const auto cycles_to = [&](float guide) {
        return found.period * std::floor((guide - lag) / found.period + 0.5F);
      };
      // Clipping lengthens a ringing pulse and skips cycles; take the one nearest the edge.
      if (is_clipped && pulses_ring) lag += cycles_to(edge);
      if (picker == Picker::stereo) {
        // Follow the disparity only to a peak whose height this trace cannot tell from the best.
        const float jump = cycles_to(disparity[row * columns + pulse.arrival.peak]);
        if (spread * spread * jump * jump < 4 * found.incoherence) lag += jump;
      }
      return seconds(shift + lag + share * (edge - lag));
    };
    pick.noise_ratio = noise;
    pick.delay = delay(found.upright);
    pick.inverted_delay = delay(found.inverted);
    if (found.is_inverted) pick.flags |= pick_inverted;
    // Noise moves the envelope by √(noise / 2) / spread, and an eighth of a period risks a skip.
    if (32 * noise > spread * spread * found.period * found.period) pick.flags |= pick_ambiguous;

    const float edge_gain = share * float(width) * reference.arrival.frequency / 2;
    const float variance = least_phase_variance + (distortion + found.noise_share) / 2 +
                           noise * (1 + edge_gain * edge_gain) / 2;
    pick.sigma = std::sqrt(variance) / (model.arrival.frequency * rate);
  }
};

}  // namespace recon
