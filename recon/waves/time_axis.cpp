#include "recon/waves/time_axis.hpp"

#include "kernels/runtime/launch.hpp"
#include "kernels/waves/traces.hpp"
#include "recon/waves/leapfrog.hpp"

namespace recon {
namespace {

using std::numbers::pi;
using waves::TransformTraces;

/// Periods of the pulse's top frequency. The records fade out over so many after the last time that
/// is wanted, since a sudden end would ring through the whole trace.
constexpr double fading_periods = 5;

/// Periods of it between the end of one repetition of the discrete spectrum's trace and the next.
constexpr double guard_periods = 8;

/// So that the count of steps fits an int, and a slip in a unit is refused rather than run.
constexpr double most_steps = 1e7;

}  // namespace

TimeAxis::TimeAxis(const Pulse& pulse, double time_step, double duration, double slack)
    : time_step_(time_step),
      lead_(pulse.ringing()),
      stride_(std::max(1, int(pi / leapfrog_angle(pulse.cutoff(), time_step)))) {
  const double fading = fading_periods / pulse.top();
  const double span = lead_ + duration + slack + fading;
  if (span / time_step > most_steps) {
    throw InputError("waves need {:.3g} steps for {:.3g} s; check the units of times and speeds",
                     span / time_step, duration);
  }
  records_ = int(std::ceil(span / (stride_ * time_step))) + 1;
  fading_records_ = int(fading / (stride_ * time_step));
  const double sounding = pulse.duration() + 2 * lead_;
  const double period = std::max(span * leapfrog_haste(pulse.cutoff(), time_step), sounding) +
                        slack + guard_periods / pulse.top();
  frequency_step_ = 1 / period;
  frequencies_ = int(std::ceil(pulse.cutoff() * period));

  source_.resize(std::min(steps(), int(std::ceil(sounding / time_step))));
  for (int f = 0; f < frequencies_; ++f) {
    const double angle = leapfrog_angle(hertz(f), time_step);
    const std::complex<double> line = pulse.spectrum(hertz(f)) *
                                      leapfrog_haste(hertz(f), time_step) *
                                      std::polar(2 * frequency_step_, -2 * pi * hertz(f) * lead_);
    for (int step = 0; float& value : source_)
      value += float((line * std::polar(1.0, angle * step++)).real());
  }
}

std::complex<double> TimeAxis::analysis(int frequency, int record) const {
  const double left = std::min(1.0, double(records_ - record) / (fading_records_ + 1));
  const double fade = left - std::sin(2 * pi * left) / (2 * pi);
  const double phase = 2 * pi * hertz(frequency) * lead_ -
                       leapfrog_angle(hertz(frequency), time_step_) * stride_ * record;
  return std::polar(fade * stride_ * time_step_, phase);
}

std::complex<double> TimeAxis::synthesis(double time, int frequency) const {
  return std::polar(2 * frequency_step_, 2 * pi * hertz(frequency) * time);
}

template <class Entry>
TraceResampler::Matrix::Matrix(Device device, int row_count, int column_count, const Entry& entry)
    : rows(ceil_div(row_count, TransformTraces::tile_rows) * TransformTraces::tile_rows),
      columns(column_count) {
  constexpr int tile = TransformTraces::tile_rows;
  std::vector<float> host(Index{rows} * columns);
#pragma omp parallel for
  for (int row = 0; row < row_count; ++row) {
    for (int column = 0; column < columns; ++column)
      host[(Index{row / tile} * columns + column) * tile + row % tile] = float(entry(row, column));
  }
  values = {device, host};
}

Array<float> TraceResampler::Matrix::apply(const Array<float>& in, Index traces) const {
  Array<float> out(in.device(), rows * traces);
  const TransformTraces body{values.data(), rows, columns, traces, in.data(), out.data()};
  for_each(in.device(), body.calls(), body, 64);
  return out;
}

TraceResampler::TraceResampler(Device device, const TimeAxis& axis, int samples,
                               double sampling_rate)
    : samples_(samples),
      frequency_step_(axis.frequency_step()),
      analysis_(device, 2 * axis.frequencies(), axis.records(),
                [&](int row, int record) {
                  const std::complex<double> weight = axis.analysis(row / 2, record);
                  return row % 2 == 0 ? weight.real() : weight.imag();
                }),
      synthesis_(device, samples, 2 * axis.frequencies(), [&](int sample, int column) {
        const std::complex<double> weight = axis.synthesis(sample / sampling_rate, column / 2);
        return column % 2 == 0 ? weight.real() : -weight.imag();
      }) {}

Index TraceResampler::padded(Index traces) {
  return ceil_div<Index>(traces, TransformTraces::tile_traces) * TransformTraces::tile_traces;
}

double TraceResampler::bytes_per_trace() const {
  return sizeof(float) * double(analysis_.columns + analysis_.rows + synthesis_.rows);
}

std::vector<float> TraceResampler::resample(const Array<float>& records,
                                            std::span<const float> delays) const {
  const Index traces = padded(std::ssize(delays));
  Array<float> spectra = analysis_.apply(records, traces);
  if (std::ranges::any_of(delays, [](float delay) { return delay != 0; })) {
    std::vector<float> all(delays.begin(), delays.end());
    all.resize(traces);
    const Array<float> on_device(records.device(), all);
    for_each(records.device(), synthesis_.columns / 2 * traces,
             waves::DelaySpectra{on_device.data(), traces, float(2 * pi * frequency_step_),
                                 spectra.data()});
  }
  const std::vector<float> by_sample = synthesis_.apply(spectra, traces).to_host();
  std::vector<float> by_trace(delays.size() * samples_);
#pragma omp parallel for if (by_trace.size() > 1'000'000)
  for (Index trace = 0; trace < std::ssize(delays); ++trace) {
    for (int t = 0; t < samples_; ++t)
      by_trace[trace * samples_ + t] = by_sample[t * traces + trace];
  }
  return by_trace;
}

}  // namespace recon
