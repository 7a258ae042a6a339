#include "recon/picking/trace_sample.hpp"

#include <bit>
#include <numeric>
#include <unsupported/Eigen/FFT>

#include "kernels/signals/level.hpp"
#include "recon/core/statistics.hpp"

namespace recon {
namespace {

constexpr Index most_traces = 384;

/// Compressed files are read a chunk at a time, so that a run costs little more than one trace.
constexpr Index run = 16;

std::vector<float> read_floats(const TraceSource& source, Index first, Index count) {
  std::vector<float> values(count * source.format().samples);
  if (source.format().type == SampleType::float32) {
    source.read(first, count, values.data());
    return values;
  }
  std::vector<std::int16_t> counts(values.size());
  source.read(first, count, counts.data());
  std::ranges::copy(counts, values.begin());
  return values;
}

/// Whether a spike matters beside the rest of the trace, and that rest holds more than noise.
bool has_spike(std::span<const float> trace) {
  const Array<float> mended = despiked({cpu, trace}, std::ssize(trace), int(trace.size()));
  float spike = 0;
  float rest = 0;
  for (std::size_t t = 0; t < trace.size(); ++t) {
    spike = std::max(spike, std::abs(trace[t] - mended.data()[t]));
    rest = std::max(rest, std::abs(mended.data()[t]));
  }
  if (4 * spike < rest) return false;
  const auto size = [&](Index t) { return std::abs(trace[t]); };
  return std::min(spike, rest) > 10 * median(mapped(spread_indices(std::ssize(trace), 63), size));
}

/// Widens `range` to the trace's, and keeps in `limits` those of its ends that are flat tops.
void look_for_limits(std::span<const float> trace, SampleLimits& range, SampleLimits& limits) {
  float low = INFINITY;
  float high = -INFINITY;
#pragma omp simd reduction(min : low) reduction(max : high)
  for (std::size_t t = 0; t < trace.size(); ++t)
    low = lesser(trace[t], low), high = greater(trace[t], high);
  if (!(low < high) || is_coarse(low, high)) return;
  if (low < range.low) range.low = low, limits.low = NAN;
  if (high > range.high) range.high = high, limits.high = NAN;
  if (low == range.low && std::ranges::count(trace, low) >= 3) limits.low = low;
  if (high == range.high && std::ranges::count(trace, high) >= 3) limits.high = high;
}

/// Returns whether anything is left.
bool remove_offset(std::span<float> trace) {
  const auto sample = [&](Index t) { return trace[t]; };
  const auto offset = float(median(mapped(spread_indices(std::ssize(trace), 63), sample)));
  for (float& value : trace) value = std::isfinite(value - offset) ? value - offset : 0;
  return std::ranges::count(trace, 0.0F) < std::ssize(trace);
}

/// The traces without their crosstalk, and compressed if the plan has a code.
std::vector<float> cleaned(const TraceSample& sample, PickPlan plan) {
  plan.columns = sample.format.samples;
  const int first = plan.gate(sample.format, 0).first;
  Array<float> muted(cpu, sample.traces);
  for (Index at = 0; at < muted.size() && first < plan.columns; at += plan.columns)
    std::fill_n(muted.data() + at, first, sample.traces[at + first]);
  if (plan.code.empty()) return muted.to_host();
  Array<float> compressed(cpu, muted.size());
  convolve(as_frames(muted, {1, int(sample.size()), plan.columns}), matched_filter(cpu, plan.code),
           compressed);
  return compressed.to_host();
}

/// Welch's method with a Hann window, but of the power that comes and goes: a pulse is in few of a
/// trace's segments, while hum, drift and a transmitter's tone are in all.
std::vector<double> passing_power(std::span<const float> trace, std::size_t length, int bins) {
  std::vector<double> window(length);
  for (std::size_t t = 0; t < length; ++t)
    window[t] = std::pow(std::sin(std::numbers::pi * (t + 0.5) / length), 2);
  const std::size_t count = 2 * trace.size() / length - 1;
  Eigen::FFT<double> fft({}, Eigen::FFT<double>::HalfSpectrum);
  std::vector<double> padded(2 * std::size_t(bins));
  std::vector<std::complex<double>> spectrum;
  std::vector powers(bins, std::vector<double>(count));
  for (std::size_t i = 0; i < count; ++i) {
    const float* const segment = &trace[i * (trace.size() - length) / std::max(count - 1, 1UL)];
    std::transform(window.begin(), window.end(), segment, padded.begin(), std::multiplies{});
    fft.fwd(spectrum, padded);
    for (int k = 0; k < bins; ++k) powers[k][i] = std::norm(spectrum[k]);
  }
  return mapped(powers, [](const std::vector<double>& of_bin) {
    const double steady = 5 * median(of_bin);
    double sum = 0;  // with a little of the steady power, for a pulse that fills its trace
    for (const double power : of_bin) sum += std::max(power / 300, power - steady);
    return sum;
  });
}

/// Every trace counts alike, so that a few loud ones cannot speak for all.
std::vector<double> mean_power(std::span<const float> traces, int samples, int length, int bins) {
  const std::vector rows = spread_indices(std::ssize(traces) / samples, 96);
  std::vector<std::vector<double>> each(rows.size());
  run_tasks(std::ssize(rows), [&](Index i) {
    each[i] = passing_power(traces.subspan(rows[i] * samples, samples), length, bins);
  });
  std::vector<double> power(bins);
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

TraceSample::TraceSample(const TraceSource& source, const ScanGeometry& geometry)
    : format(source.format()) {
  const int samples = format.samples;
  SampleLimits range{INFINITY, -INFINITY};
  // At first the same pairs however many positions there are, so that a stack is picked as its
  // slices would be. A scan that is mostly empty is searched more closely.
  Index span = geometry.per_position() >= most_traces ? geometry.per_position() : source.traces();
  std::array<std::vector<float>, most_traces / run> runs;
  for (Index tried = std::ssize(runs);; tried *= 8, span = source.traces()) {
    traces.clear();
    lengths.clear();
    std::vector<Index> firsts = spread_indices(ceil_div(span, run), tried);
    for (Index k = 0; Index & first : firsts)
      first = first * run + k++ * (source.traces() / span) / std::ssize(firsts) * span;
    for (Index done = 0; done < std::ssize(firsts); done += std::ssize(runs)) {
      const Index count = std::min(std::ssize(runs), std::ssize(firsts) - done);
      source.share_out(count, [&](Index k) {
        const Index first = firsts[done + k];
        runs[k] = read_floats(source, first, std::min(run, span - first % span));
      });
      for (Index k = 0; k < count; ++k) {
        for (Index i = 0; i * samples < std::ssize(runs[k]); ++i) {
          const double length = geometry.length(firsts[done + k] + i);
          if (length == 0) continue;
          const std::span trace = std::span(runs[k]).subspan(i * samples, samples);
          look_for_limits(trace, range, limits);
          if (!remove_offset(trace)) continue;
          traces.insert(traces.end(), trace.begin(), trace.end());
          lengths.push_back(length);
        }
      }
    }
    if (size() >= most_traces / 4 || tried * run >= source.traces()) break;
  }
  format.type = SampleType::float32;

  const std::vector rows = spread_indices(size(), 32);
  const auto is_spiked = [&](Index row) {
    return has_spike(std::span(traces).subspan(row * samples, samples));
  };
  had_spikes = std::ranges::count_if(rows, is_spiked) > std::ssize(rows) / 20;
  if (had_spikes) traces = despiked({cpu, traces}, std::ssize(traces), samples).to_host();
}

double TraceSample::end_of_crosstalk(double speed) const {
  const auto level_at = [&](Index t) {
    const auto level = [&](Index row) { return std::abs(traces[row * format.samples + t]); };
    return quantile(mapped(spread_indices(size(), 64), level), 0.4);
  };
  const double loud = 4 * quantile(mapped(spread_indices(format.samples, 64), level_at), 0.4);

  // Rays of one length all have their pulse at one time, too.
  const double rate = format.sampling_rate;
  const double emission = -format.start_time * rate;
  const bool varied = size() >= 16 && quantile(lengths, 0.7) > 1.1 * quantile(lengths, 0.3);
  double limit = speed > 0 ? emission + 0.5 * median(lengths) / speed * rate : 0;
  if (speed == 0 && varied) limit = emission + 0.25 * format.samples;

  const int begin = int(std::clamp<double>(emission, 0, format.samples));
  const int longest_gap = 8 + format.samples / 200;
  int end = begin;
  for (int t = begin; t < std::min<double>(limit, format.samples) && t < end + longest_gap; ++t) {
    if (level_at(t) > loud) end = t + 1;
  }
  return end > begin && end + 1 < limit ? format.start_time + end / rate : -HUGE_VAL;
}

Spectrum TraceSample::spectrum(const PickPlan& plan) const {
  const int samples = format.samples;
  const int length = std::min(samples, std::max(32, int(std::bit_floor(unsigned(samples / 4)))));
  const int bins = std::max(128, length / 2);
  const std::vector<double> power = mean_power(cleaned(*this, plan), samples, length, bins);
  const std::vector<double> smooth = smoothed(power);
  const double noise = quantile(smooth, 0.15);
  const auto excess = [&](int k) { return smooth[k] - noise; };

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
  const double blur = std::pow(2.0 * bins / length, 2) / 3;  // the window's own variance
  const double variance = std::max(blur / 4, blurred - blur);
  return {centre / (2 * bins), std::sqrt(variance) / (2 * bins)};
}

AnalysedWindows TraceSample::analyse(PickPlan plan) const {
  plan.columns = format.samples;
  plan.limits = {};  // the offsets are gone
  const std::vector gates(size(), plan.gate(format, 0));
  return WindowPicker(cpu, plan).analyse(
      {format, 1, {cpu, std::as_bytes(std::span(traces))}, {cpu, gates}});
}

}  // namespace recon
