#include "recon/picking/trace_sample.hpp"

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
  std::vector<double> sizes;
  for (const Index t : spread_indices(std::ssize(trace), 63)) sizes.push_back(std::abs(trace[t]));
  return std::min(spike, rest) > 10 * median(sizes);
}

}  // namespace

TraceSample::TraceSample(const TraceSource& source, const ScanGeometry& geometry)
    : format_(source.format()) {
  traces_.reserve(std::min(most_traces, source.traces()) * format_.samples);
  // At first the same pairs however many positions there are, so that a stack is picked as its
  // slices would be. A scan that is mostly empty is searched more closely.
  Index span = geometry.per_position() >= most_traces ? geometry.per_position() : source.traces();
  for (Index tried = most_traces / run;; tried *= 8, span = source.traces()) {
    traces_.clear();
    lengths_.clear();
    std::vector<Index> firsts = spread_indices(ceil_div(span, run), tried);
    for (Index k = 0; Index & first : firsts)
      first = first * run + k++ * (source.traces() / span) / std::ssize(firsts) * span;
    add_runs(source, geometry, firsts, span);
    if (size() >= most_traces / 4 || tried * run >= source.traces()) break;
  }
  format_.type = SampleType::float32;
  remove_spikes();
}

void TraceSample::add_runs(const TraceSource& source, const ScanGeometry& geometry,
                           std::span<const Index> firsts, Index span) {
  std::array<std::vector<float>, most_traces / run> runs;
  for (Index done = 0; done < std::ssize(firsts); done += std::ssize(runs)) {
    const Index count = std::min(std::ssize(runs), std::ssize(firsts) - done);
    source.share_out(count, [&](Index k) {
      const Index first = firsts[done + k];
      runs[k] = read_floats(source, first, std::min(run, span - first % span));
    });
    for (Index k = 0; k < count; ++k) {
      for (Index i = 0; i * format_.samples < std::ssize(runs[k]); ++i) {
        add(std::span(runs[k]).subspan(i * format_.samples, format_.samples),
            geometry.length(firsts[done + k] + i));
      }
    }
  }
}

void TraceSample::look_for_limits(std::span<const float> trace) {
  float low = INFINITY;
  float high = -INFINITY;
#pragma omp simd reduction(min : low) reduction(max : high)
  for (std::size_t t = 0; t < trace.size(); ++t)
    low = lesser(trace[t], low), high = greater(trace[t], high);
  if (!(low < high) || is_coarse(low, high)) return;
  const auto judge = [&](float extreme, bool is_beyond, float& furthest, float& limit) {
    if (is_beyond) furthest = extreme, limit = NAN;
    if (extreme == furthest && std::ranges::count(trace, extreme) >= 3) limit = extreme;
  };
  judge(low, low < range_.low, range_.low, limits_.low);
  judge(high, high > range_.high, range_.high, limits_.high);
}

void TraceSample::add(std::span<float> trace, double length) {
  if (length == 0) return;
  look_for_limits(trace);
  std::vector<double> some;
  for (const Index t : spread_indices(format_.samples, 63)) {
    if (std::isfinite(trace[t])) some.push_back(trace[t]);
  }
  const auto offset = float(median(some));
  for (float& value : trace) value = std::isfinite(value - offset) ? value - offset : 0;
  if (std::ranges::all_of(trace, [](float value) { return value == 0; })) return;
  traces_.insert(traces_.end(), trace.begin(), trace.end());
  lengths_.push_back(length);
}

void TraceSample::remove_spikes() {
  const std::vector rows = spread_indices(size(), 32);
  const auto spiked = std::ranges::count_if(rows, [&](Index row) {
    return has_spike(std::span(traces_).subspan(row * format_.samples, format_.samples));
  });
  had_spikes_ = spiked > std::ssize(rows) / 20;
  if (had_spikes_)
    traces_ = despiked({cpu, traces_}, std::ssize(traces_), format_.samples).to_host();
}

double TraceSample::end_of_crosstalk(double speed) const {
  const auto level_at = [&](Index t) {
    std::vector<double> sizes;
    for (const Index row : spread_indices(size(), 64)) {
      sizes.push_back(std::abs(traces_[row * format_.samples + t]));
    }
    return quantile(sizes, 0.4);
  };
  std::vector<double> levels;
  for (const Index t : spread_indices(format_.samples, 64)) levels.push_back(level_at(t));
  const double loud = 4 * quantile(levels, 0.4);

  // Rays of one length all have their pulse at one time, too.
  const double rate = format_.sampling_rate;
  const double emission = -format_.start_time * rate;
  const bool varied = size() >= 16 && quantile(lengths_, 0.7) > 1.1 * quantile(lengths_, 0.3);
  double limit = speed > 0 ? emission + 0.5 * median(lengths_) / speed * rate : 0;
  if (speed == 0 && varied) limit = emission + 0.25 * format_.samples;

  const int begin = int(std::clamp<double>(emission, 0, format_.samples));
  const int longest_gap = 8 + format_.samples / 200;
  int end = begin;
  for (int t = begin; t < std::min<double>(limit, format_.samples) && t < end + longest_gap; ++t) {
    if (level_at(t) > loud) end = t + 1;
  }
  return end > begin && end + 1 < limit ? format_.start_time + end / rate : -HUGE_VAL;
}

std::vector<float> TraceSample::cleaned(const PickPlan& plan) const {
  PickPlan whole = plan;
  whole.columns = format_.samples;
  const int first = whole.gate(format_, 0).first;
  std::vector<float> traces = traces_;
  for (Index row = 0; row < size() && first < format_.samples; ++row) {
    float* const trace = &traces[row * format_.samples];
    std::fill_n(trace, first, trace[first]);
  }
  if (plan.code.empty()) return traces;
  const Array<float> coded(cpu, traces);
  Array<float> compressed(cpu, coded.size());
  convolve(as_frames(coded, {1, int(size()), format_.samples}), matched_filter(cpu, plan.code),
           compressed);
  return compressed.to_host();
}

AnalysedWindows TraceSample::analyse(PickPlan plan) const {
  plan.columns = format_.samples;
  plan.limits = {};  // the offsets are gone
  const std::vector gates(size(), plan.gate(format_, 0));
  return WindowPicker(cpu, plan).analyse(
      {format_, 1, {cpu, std::as_bytes(std::span(traces_))}, {cpu, gates}});
}

}  // namespace recon
