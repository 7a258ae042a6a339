#include "recon/simulation/ray_pulses.hpp"

#include <numbers>

#include "recon/waves/pulse.hpp"

namespace recon {
namespace {

constexpr double two_pi = 2 * std::numbers::pi;

struct PulseTrain {
  ScanGeometry geometry;
  Channels channels;
  Readings readings;
  double rate;       ///< Hz, of the samples
  double frequency;  ///< Hz
  double duration;   ///< s, the standard deviation of the envelope
  double longest;    ///< m, of the rays

  /// Attenuation in proportion to frequency leaves a Gaussian pulse Gaussian, at a lower frequency.
  void operator()(Index at, double gain, std::span<float> trace) const {
    if (std::isnan(readings.tof[at])) return;
    const double nepers = readings.loss.empty() ? 0 : readings.loss[at] * std::numbers::ln10 / 20;
    const double drop = std::min(0.5, nepers * std::pow(two_pi * duration * frequency, -2));
    const double height = nominal_counts * gain * std::exp(-nepers * (1 - drop / 2)) *
                          std::sqrt(longest / geometry.length(at));
    const double delay = channels.delay(geometry.pair(at % geometry.per_position()));
    const double centre = rate * (readings.tof[at] + gaussian_latency * duration + delay);
    const double width = rate * duration;
    const double turn = two_pi * frequency * (1 - drop) / rate;
    const auto last = Index(std::min(centre + 5 * width, double(trace.size())));
    for (auto t = Index(std::max(0.0, centre - 5 * width)); t < last; ++t) {
      const double lag = double(t) - centre;
      trace[t] += float(height * std::exp(-lag * lag / (2 * width * width)) * std::sin(turn * lag));
    }
  }
};

}  // namespace

Recording ray_pulses(const Scanner& scanner, const ScanGeometry& geometry, const Channels& channels,
                     Readings object, Readings water) {
  const double frequency = object.loss_frequency;
  const double duration = gaussian_width(frequency, scanner.bandwidth);
  float latest = 0;
  for (const float time : water.tof) latest = std::fmax(latest, time);
  const TraceFormat format =
      choose_format(scanner, frequency, latest, 2 * gaussian_latency * duration);
  const auto train = [&, longest = longest_pair(geometry)](Readings readings) {
    return PulseTrain{geometry, channels, std::move(readings), format.sampling_rate, frequency,
                      duration, longest};
  };
  return {format, frequency, train(std::move(object)), train(std::move(water))};
}

}  // namespace recon
