#include "recon/picking/window_picker.hpp"

#include <numeric>

#include "imaging/blend.hpp"
#include "imaging/stereo.hpp"
#include "kernels/signals/compare.hpp"
#include "kernels/signals/level.hpp"

namespace recon {
namespace {

constexpr double quarter_turn = std::numbers::pi / 2;

/// A low-pass moved up to the band. With phases a quarter turn apart, two give the analytic signal.
Filter band_filter(Device device, Band band, double phase) {
  const double half = (band.high - band.low) / 2;
  // The window's skirts must end before 0 Hz and the Nyquist frequency, or the envelope ripples.
  const double skirt = std::max(0.01 * half, std::min({0.6 * half, band.low, 0.5 - band.high}));
  const int reach = int(std::ceil(0.7 / skirt));
  const FilterKernel low_pass = band_pass_kernel(0, half, 2 * reach + 1);
  FilterKernel kernel = low_pass;
  for (int k = -reach; double& tap : kernel.taps) {
    tap *= std::cos(4 * quarter_turn * (band.low + half) * k++ - phase);
  }
  const double offset = std::reduce(kernel.taps.begin(), kernel.taps.end());
  for (int k = 0; double& tap : kernel.taps) tap -= offset * low_pass.taps[k++];
  return {device, kernel, {.border = Border::zero}};
}

WindowsView view(const Windows& raw, const AnalysedWindows& analysed) {
  return {{analysed.re.data(), analysed.im.data()},
          raw.gates.data(),
          analysed.arrivals.data(),
          analysed.clipped.data(),
          raw.format.start_time * raw.format.sampling_rate};
}

Array<float> match_frames(const AnalysedWindows& object, const AnalysedWindows& water,
                          const PickPlan& plan) {
  const FrameShape shape{1, int(object.arrivals.size()), plan.columns};
  // Unlike the traces themselves, it has no cycles for the stereo matcher to skip.
  const auto envelope = [](const AnalysedWindows& of) {
    Array<float> values(of.re.device(), of.re.size());
    for_each(values.device(), values.size(), Envelope{{of.re.data(), of.im.data()}, values.data()});
    return values;
  };
  const int reach = std::min(plan.max_delay, plan.columns / 2 - 1);
  // Echoes differ between the shots, so the two views need not agree outside the pulse.
  return match_stereo(as_frames(envelope(object), shape), as_frames(envelope(water), shape),
                      {.min_disparity = -reach,
                       .max_disparity = reach,
                       .prefilter = Prefilter::rows,
                       .window_columns = std::min(255, 2 * plan.width + 1),
                       .window_rows = plan.settings.stereo_rows,
                       .check = false,
                       .median = false})
      .left;
}

}  // namespace

Filter matched_filter(Device device, const std::vector<double>& code) {
  return {
      device, row_kernel(code), {.border = Border::zero, .correlate = true, .centre_column = 0}};
}

Array<float> despiked(const Array<float>& rows, Index count, int columns) {
  Array<float> mended(rows.device(), rows.size());
  for_each(rows.device(), count, Despike{rows.data(), columns, mended.data()});
  return mended;
}

WindowPicker::WindowPicker(Device device, const PickPlan& plan)
    : device_(device),
      plan_(plan),
      in_phase_(band_filter(device, plan.band, 0)),
      quadrature_(band_filter(device, plan.band, quarter_turn)),
      model_re_(device, plan.model.re),
      model_im_(device, plan.model.im) {
  if (!plan.code.empty()) matched_ = matched_filter(device, plan.code);
}

AnalysedWindows WindowPicker::analyse(const Windows& windows) const {
  const Index pairs = windows.gates.size();
  const int columns = plan_.columns;
  const FrameShape shape{1, int(pairs), columns};
  const int period = int(std::lround(2 / (plan_.band.low + plan_.band.high)));
  const Index padded = shape.size() + thread_group::lanes;
  AnalysedWindows out{{device_, padded}, {device_, padded}, {device_, pairs}, {device_, pairs}};

  Array<float> traces(device_, padded * windows.repeats);
  thread_group::for_each_trace(device_, pairs,
                               DetrendWindows{.raw = windows.samples.data(),
                                              .is_int16 = windows.format.type == SampleType::int16,
                                              .gates = windows.gates.data(),
                                              .columns = columns,
                                              .repeats = windows.repeats,
                                              .period = period,
                                              .limits = plan_.limits,
                                              .levelled = traces.data(),
                                              .clipped = out.clipped.data()});
  if (plan_.has_spikes) traces = despiked(traces, shape.size() * windows.repeats, columns);
  if (windows.repeats > 1) {
    weighted_mean(as_frames(traces, {pairs * windows.repeats, 1, columns}),
                  std::vector(windows.repeats, 1.0), out.re);
    traces.swap(out.re);
  }
  if (matched_) {
    convolve(as_frames(traces, shape), *matched_, out.re);
    traces.swap(out.re);
  }
  convolve(as_frames(traces, shape), in_phase_, out.re);
  convolve(as_frames(traces, shape), quadrature_, out.im);

  thread_group::for_each_trace(device_, pairs,
                               DetectArrivals{.windows = {out.re.data(), out.im.data()},
                                              .gates = windows.gates.data(),
                                              .columns = columns,
                                              .usable_columns = columns - int(plan_.code.size()),
                                              .width = plan_.width,
                                              .threshold = float(plan_.settings.threshold),
                                              .use_aic = plan_.settings.picker == Picker::aic,
                                              .arrivals = out.arrivals.data()});
  if (plan_.settings.picker == Picker::first_break) {
    thread_group::for_each_trace(
        device_, pairs,
        FindFirstBreaks{traces.data(), windows.gates.data(), columns, period, out.arrivals.data()});
  }
  return out;
}

Array<TracePick> WindowPicker::pick(const Windows& object, const Windows* water) const {
  const AnalysedWindows in_object = analyse(object);
  const AnalysedWindows in_water = water != nullptr ? analyse(*water) : AnalysedWindows{};
  Array<float> disparity;
  if (plan_.settings.picker == Picker::stereo) disparity = match_frames(in_object, in_water, plan_);

  Array<TracePick> picks(device_, object.gates.size());
  thread_group::for_each_trace(
      device_, picks.size(),
      CompareArrivals{.object = view(object, in_object),
                      .water = water != nullptr ? view(*water, in_water) : WindowsView{},
                      .model = {{model_re_.data(), model_im_.data()},
                                int(model_re_.size()) - thread_group::lanes,
                                plan_.model.arrival},
                      .is_model_clipped = plan_.model.is_clipped,
                      .pulses_ring = plan_.model.rings,
                      .disparity = disparity.data(),
                      .columns = plan_.columns,
                      .width = plan_.width,
                      .spread = float(4 * quarter_turn * plan_.spread / plan_.rate),
                      .rate = float(plan_.rate),
                      .picker = plan_.settings.picker,
                      .picks = picks.data()});
  return picks;
}

}  // namespace recon
