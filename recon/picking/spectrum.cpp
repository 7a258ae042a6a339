#include "recon/picking/spectrum.hpp"

#include <bit>
#include <numeric>
#include <unsupported/Eigen/FFT>

#include "kernels/runtime/tasks.hpp"
#include "recon/core/statistics.hpp"

namespace recon {
namespace {

/// Spectra of overlapping segments of a trace. A pulse is in few of them; hum, drift and a
/// transmitter's tone are in all.
class Segments {
 public:
  explicit Segments(int samples)
      : window_(std::min(samples, std::max(32, int(std::bit_floor(unsigned(samples / 4)))))),
        padded_(std::bit_ceil(std::max<std::size_t>(256, window_.size()))),
        powers_(bins(), std::vector<double>(2 * samples / window_.size() - 1)) {
    for (std::size_t t = 0; t < window_.size(); ++t)
      window_[t] = std::pow(std::sin(std::numbers::pi * (t + 0.5) / window_.size()), 2);
    fft_.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  }

  [[nodiscard]] std::size_t bins() const { return padded_.size() / 2; }

  /// What the window adds to a spectrum's variance, in squared bins.
  [[nodiscard]] double blur() const {
    return std::pow(1.0 * padded_.size() / window_.size(), 2) / 3;
  }

  /// The power that comes and goes, and a little of the rest for a pulse that fills its trace.
  std::vector<double> passing_power(std::span<const float> trace) {
    const std::size_t count = powers_.front().size();
    for (std::size_t i = 0; i < count; ++i) {
      const float* const part =
          &trace[i * (trace.size() - window_.size()) / std::max(count - 1, 1UL)];
      std::transform(window_.begin(), window_.end(), part, padded_.begin(), std::multiplies{});
      fft_.fwd(spectrum_, padded_);
      for (std::size_t k = 0; k < bins(); ++k) powers_[k][i] = std::norm(spectrum_[k]);
    }
    std::vector<double> sums(bins());
    for (std::size_t k = 0; k < bins(); ++k) {
      std::vector<double>& powers = powers_[k];
      std::ranges::nth_element(powers, powers.begin() + count / 2);
      for (const double power : powers)
        sums[k] += std::max(power / 300, power - 5 * powers[count / 2]);
    }
    return sums;
  }

 private:
  Eigen::FFT<double> fft_;
  std::vector<double> window_;
  std::vector<double> padded_;
  std::vector<std::complex<double>> spectrum_;
  std::vector<std::vector<double>> powers_;  ///< by bin, then segment
};

/// Every trace counts alike, so that a few loud ones cannot speak for all.
std::vector<double> mean_power(const Segments& segments, std::span<const float> traces,
                               int samples) {
  const std::vector rows = spread_indices(std::ssize(traces) / samples, 96);
  std::vector<std::vector<double>> each(rows.size());
  constexpr Index tasks = 8;
  run_tasks(tasks, [&](Index task) {
    Segments own = segments;
    for (std::size_t i = task; i < rows.size(); i += tasks)
      each[i] = own.passing_power(traces.subspan(rows[i] * samples, samples));
  });
  std::vector<double> power(segments.bins());
  for (const std::vector<double>& own : each) {
    const double energy = std::reduce(own.begin(), own.end());
    for (std::size_t k = 0; energy > 0 && k < power.size(); ++k) power[k] += own[k] / energy;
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
  const Segments segments(samples);
  const std::vector<double> power = mean_power(segments, traces, samples);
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
  const double blurred = moments[2] / moments[0] - centre * centre;
  const double variance = std::max(segments.blur() / 4, blurred - segments.blur());
  return {centre / (2 * bins), std::sqrt(variance) / (2 * bins)};
}

}  // namespace recon
