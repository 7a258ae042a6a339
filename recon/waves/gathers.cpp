#include "recon/waves/gathers.hpp"

#include "kernels/waves/element_taps.hpp"

namespace recon {
namespace {

/// A GPU is waited for this often, in steps, so that progress is true and cancelling is prompt.
constexpr int steps_between_reports = 128;

/// Of the weights of records in a snapshot, which are about 1 at its time.
constexpr double negligible_weight = 1e-5;

/// Steps a batch of shots, and calls record(number, field) for each of the axis's records.
template <class Record>
void shoot(const Propagator& propagator, const TimeAxis& axis, std::span<const Element> emitters,
           const Record& record, const Progress& progress) {
  std::vector<Source> list;
  for (const Element& emitter : emitters) list.push_back({int(list.size()), emitter});
  const Sources sources(propagator, list);
  std::vector<float> repeated;
  for (const float value : axis.source()) repeated.insert(repeated.end(), list.size(), value);
  const Array<float> signals(propagator.device(), repeated);

  Wavefield field = propagator.start(sources.origins());
  for (int step = 0; step < axis.steps(); ++step) {
    if (step % steps_between_reports == 0) {
      synchronize(propagator.device());
      progress(double(step) / axis.steps());
    }
    propagator.step(field);
    if (step < std::ssize(axis.source()))
      sources.inject(signals.data() + step * list.size(), field);
    if (field.steps % axis.stride() == 0) record(field.steps / axis.stride(), field);
  }
}

/// For batches of even size.
Index batch_size(const Propagator& propagator, Index shots, double bytes_per_shot, double memory) {
  if (bytes_per_shot > memory) {
    throw InputError(
        "one shot of waves needs {:.3g} GB on {}, and there are {:.3g} GB; lower the frequency, or "
        "raise memory_limit",
        bytes_per_shot / 1e9, to_string(propagator.device()), std::max(0.0, memory) / 1e9);
  }
  const auto largest = Index(std::min<double>(propagator.best_batch(), memory / bytes_per_shot));
  return ceil_div(shots, ceil_div(shots, largest));
}

}  // namespace

void record_gathers(const Propagator& propagator, const Pulse& pulse,
                    const Acquisition& acquisition, double memory, const GatherSink& sink,
                    const Progress& progress) {
  const auto& [emitters, listeners, samples, sampling_rate, all_delays] = acquisition;
  if (emitters.empty()) return;
  float slack = 0;
  for (const float delay : all_delays) slack = std::max(slack, std::abs(delay));
  const TimeAxis axis(pulse, propagator.time_step(), samples / sampling_rate, slack);
  const double matrices = TraceResampler::bytes(axis, samples);
  if (matrices > memory) {
    throw InputError(
        "traces of {} samples need {:.3g} GB to resample, and there are {:.3g} GB; shorten them, "
        "or raise memory_limit",
        samples, matrices / 1e9, memory / 1e9);
  }
  const TraceResampler resampler(propagator.device(), axis, samples, sampling_rate);
  const Receivers receivers(propagator, listeners);
  const Index shots = std::ssize(emitters);
  const Index batch = batch_size(
      propagator, shots,
      propagator.bytes_per_shot() + double(listeners.size()) * resampler.bytes_per_trace(),
      memory - matrices);

  for (Index first = 0; first < shots; first += batch) {
    const auto sending = std::span(emitters).subspan(first, std::min(batch, shots - first));
    std::vector<float> delays(sending.size() * listeners.size());
    if (!all_delays.empty())
      std::copy_n(&all_delays[first * listeners.size()], delays.size(), delays.begin());
    const Index row = TraceResampler::padded(std::ssize(delays));
    auto records = Array<float>::zeros(propagator.device(), axis.records() * row);
    shoot(
        propagator, axis, sending,
        [&](int record, const Wavefield& field) {
          receivers.record(field, records.data() + record * row);
        },
        [&](double part) {
          progress((double(first) + part * double(sending.size())) / double(shots));
        });
    const std::vector<float> traces = resampler.resample(records, delays);
    if (!std::ranges::all_of(traces, [](float value) { return std::isfinite(value); }))
      throw Error("the waves grew without bound; soften the phantom's sharpest contrasts");
    const std::size_t gather = listeners.size() * samples;
    for (Index i = 0; i < std::ssize(sending); ++i)
      sink(first + i, std::span(traces).subspan(i * gather, gather));
  }
}

std::vector<float> record_snapshots(const Propagator& propagator, const Pulse& pulse,
                                    const Element& emitter, std::span<const double> times,
                                    const waves::Block& block, const Progress& progress) {
  const Device device = propagator.device();
  const waves::Lattice lattice = propagator.grid().lattice();
  const TimeAxis axis(pulse, propagator.time_step(), std::ranges::max(times));
  const Index cells = volume(block.size);
  auto sums = Array<float>::zeros(device, std::ssize(times) * cells);

  std::vector<std::complex<double>> analysis(axis.frequencies());
  const auto add = [&](int record, const Wavefield& field) {
    for (int f = 0; f < axis.frequencies(); ++f) analysis[f] = axis.analysis(f, record);
    for (Index i = 0; i < std::ssize(times); ++i) {
      double weight = 0;
      for (int f = 0; f < axis.frequencies(); ++f)
        weight += (analysis[f] * axis.synthesis(times[i], f)).real();
      if (std::abs(weight) < negligible_weight) continue;
      for_each_voxel(device, block.size,
                     waves::Accumulate{field.now.data(), lattice, block.low, float(weight),
                                       sums.data() + i * cells});
    }
  };
  shoot(propagator, axis, {&emitter, 1}, add, progress);

  std::vector<float> pressure = sums.to_host();
  for (Index i = 0; float& value : pressure)
    value *= propagator.pressure_scale(block.cell(i++ % cells));
  return pressure;
}

}  // namespace recon
