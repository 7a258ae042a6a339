#include "recon/waves/pulse.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

using std::numbers::pi;

constexpr double energy_below_top = 0.999;

// In units of top(). Between them the usual Gaussian pulse has under 0.3% of its peak amplitude.
constexpr double taper_start = 1.2;
constexpr double taper_end = 1.4;

/// Of the peak: ringing below this is dropped, 20 dB under the absorbing edge's echo.
constexpr double negligible_ringing = 1e-4;
/// In periods of top(): by then the taper's own response has decayed to 1e-3 of what it removed.
constexpr int longest_ringing = 32;

}  // namespace

Pulse::Pulse(std::vector<double> samples, double sampling_rate)
    : samples_(std::move(samples)), sampling_rate_(sampling_rate) {
  if (!std::ranges::all_of(samples_, [](double value) { return std::isfinite(value); }) ||
      peak() == 0) {
    throw InputError("the pulse must hold finite numbers that are not all zero");
  }
  while (samples_.back() == 0) samples_.pop_back();
  find_band();
  find_ringing();
}

Pulse Pulse::gaussian(double frequency, double bandwidth) {
  const double rate = 16 * frequency;
  const double width = gaussian_width(frequency, bandwidth);
  std::vector<double> samples(std::lround(2 * gaussian_latency * width * rate) + 1);
  for (int i = 0; double& sample : samples) {
    const double lag = i++ / rate - gaussian_latency * width;
    sample = std::exp(-lag * lag / (2 * width * width)) * std::sin(2 * pi * frequency * lag);
  }
  return {std::move(samples), rate};
}

double Pulse::cutoff() const { return std::min(taper_end * top_, sampling_rate_ / 2); }

double Pulse::peak() const {
  double peak = 0;
  for (const double sample : samples_) peak = std::max(peak, std::abs(sample));
  return peak;
}

std::complex<double> Pulse::transform(double frequency) const {
  const std::complex<double> turn = std::polar(1.0, -2 * pi * frequency / sampling_rate_);
  std::complex<double> sum;
  for (auto sample = samples_.rbegin(); sample != samples_.rend(); ++sample)
    sum = sum * turn + *sample;
  return sum / sampling_rate_;
}

std::complex<double> Pulse::spectrum(double frequency) const {
  const double part = (taper_end * frequency / cutoff() - taper_start) / (taper_end - taper_start);
  return 0.5 * (1 + std::cos(pi * std::clamp(part, 0.0, 1.0))) * transform(frequency);
}

std::vector<Pulse::Line> Pulse::band() const {
  std::vector<Line> lines(32);
  double total = 0;
  for (int i = 0; Line & line : lines) {
    line.frequency = top_ * ++i / double(lines.size());
    total += line.energy = std::norm(spectrum(line.frequency));
  }
  for (Line& line : lines) line.energy /= total;
  return lines;
}

void Pulse::find_band() {
  std::vector<double> energy(std::max<std::size_t>(2 * samples_.size(), 2048));
  const double step = sampling_rate_ / 2 / double(energy.size());
  for (int i = 0; double& value : energy) {
    const double frequency = (i++ + 0.5) * step;
    value = std::norm(transform(frequency));
    centre_ += frequency * value;
  }
  std::partial_sum(energy.begin(), energy.end(), energy.begin());
  centre_ /= energy.back();
  const auto last = std::ranges::lower_bound(energy, energy_below_top * energy.back());
  top_ = double(last - energy.begin() + 1) * step;
}

void Pulse::find_ringing() {
  const double longest = longest_ringing / top_;
  const int lines = int(std::ceil(cutoff() * (duration() + 4 * longest)));
  const double step = cutoff() / lines;
  std::vector<std::complex<double>> values(lines);
  for (int i = 0; i < lines; ++i) values[i] = spectrum((i + 0.5) * step);
  const auto at = [&](double time) {
    std::complex<double> sum;
    for (int i = 0; i < lines; ++i)
      sum += values[i] * std::polar(2 * step, 2 * pi * (i + 0.5) * step * time);
    return std::abs(sum.real());
  };
  const double limit = negligible_ringing * peak();
  for (int quarters = 4 * longest_ringing; quarters > 0; --quarters) {
    ringing_ = quarters / (4 * top_);
    if (at(-ringing_) > limit || at(duration() + ringing_) > limit) return;
  }
}

double gaussian_width(double frequency, double bandwidth) {
  constexpr double widths_at_half_height = 2.3548;
  return widths_at_half_height / (2 * pi * bandwidth * frequency);
}

}  // namespace recon
