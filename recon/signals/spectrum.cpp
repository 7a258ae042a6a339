#include "recon/signals/spectrum.hpp"

#include <bit>
#include <numeric>
#include <unsupported/Eigen/FFT>

#include "recon/sampling.hpp"

namespace recon {
namespace {

/// Every trace counts alike, so that a few loud ones cannot speak for all.
std::vector<double> mean_power(std::span<const float> traces, int samples) {
  Eigen::FFT<double> fft;
  std::vector<double> padded(std::bit_ceil(unsigned(std::max(256, samples))));
  std::vector<std::complex<double>> bins;
  std::vector<double> power(padded.size() / 2);
  for (const Index row : spread_indices(std::ssize(traces) / samples, 96)) {
    std::ranges::copy(traces.subspan(row * samples, samples), padded.begin());
    const double energy = std::inner_product(padded.begin(), padded.end(), padded.begin(), 0.0);
    if (energy == 0) continue;
    fft.fwd(bins, padded);
    for (std::size_t k = 0; k < power.size(); ++k) power[k] += std::norm(bins[k]) / energy;
  }
  return power;
}

/// Over a tenth of the frequency either way, which evens out the ripple that echoes cause.
std::vector<double> smoothed(const std::vector<double>& power) {
  std::vector<double> running(power.size() + 1);
  std::partial_sum(power.begin(), power.end(), running.begin() + 1);
  std::vector<double> means(power.size());
  for (std::size_t k = 0; k < power.size(); ++k) {
    const std::size_t first = k - k / 10;
    const std::size_t last = std::min(power.size(), k + k / 10 + 1);
    means[k] = (running[last] - running[first]) / double(last - first);
  }
  return means;
}

}  // namespace

Spectrum find_spectrum(std::span<const float> traces, int samples) {
  const std::vector<double> power = mean_power(traces, samples);
  const std::vector<double> smooth = smoothed(power);
  const double noise = quantile(smooth, 0.15);
  const auto excess = [&](int k) { return smooth[k] - noise; };
  const int bins = int(power.size());

  // By energy per octave, in which drift and hum count for little.
  int peak = 0;
  for (int k = 1; k < bins; ++k) peak = k * excess(k) > peak * excess(peak) ? k : peak;
  if (peak == 0) return {};
  int low = peak;
  int high = peak;
  while (low > peak / 5 && excess(low - 1) > 0.02 * excess(peak)) --low;
  while (high + 1 < bins && excess(high + 1) > 0.02 * excess(peak)) ++high;

  std::array<double, 3> moments{};
  for (int k = low; k <= high; ++k) {
    const double weight = std::max(0.0, power[k] - noise);
    moments = {moments[0] + weight, moments[1] + weight * k, moments[2] + weight * k * k};
  }
  const double centre = moments[1] / moments[0];
  const double variance = std::max(1.0, moments[2] / moments[0] - centre * centre);
  return {centre / (2 * bins), std::sqrt(variance) / (2 * bins)};
}

}  // namespace recon
