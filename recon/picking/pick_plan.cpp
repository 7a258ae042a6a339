#include "recon/picking/pick_plan.hpp"

#include "kernels/signals/detect.hpp"
#include "recon/core/statistics.hpp"
#include "recon/picking/trace_sample.hpp"
#include "recon/scan/reference_medium.hpp"

namespace recon {
namespace {

constexpr double two_pi = 2 * std::numbers::pi;

void require_usable(const Scan& scan, const PickSettings& settings) {
  const auto& [object, water, excitation] = scan.signals;
  for (const TraceSource* source : {object.get(), water.get()}) {
    if (source == nullptr) continue;
    const TraceFormat format = source->format();
    const Index expected = scan.geometry.positions() * scan.geometry.per_position();
    if (source->traces() != expected &&
        (source == object.get() || source->traces() != scan.geometry.per_position())) {
      throw InputError("{} has {} traces, but the geometry calls for {}", source->name(),
                       source->traces(), expected);
    }
    if (format.samples < 16) {
      throw InputError("{} has only {} samples a trace; time must be its last axis", source->name(),
                       format.samples);
    }
    if (std::abs(format.sampling_rate / object->format().sampling_rate - 1) > 1e-6) {
      throw InputError("{} is sampled at {:g} Hz, but the object at {:g} Hz; resample one of them",
                       source->name(), format.sampling_rate, object->format().sampling_rate);
    }
  }
  if (settings.picker == Picker::stereo && !water) {
    throw InputError("{}: the stereo picker needs a water shot; add one or change picking.picker",
                     scan.name);
  }
  if (settings.band && (*settings.band)[1] >= object->format().sampling_rate / 2) {
    throw InputError("{}: picking.band must end below half the sampling rate, {:g} Hz", scan.name,
                     object->format().sampling_rate / 2);
  }
}

[[noreturn]] void refuse_silence(const TraceSource& source) {
  throw InputError(
      "{}: no whole pulse stands out from the noise; check that time is the last axis, and "
      "picking.band and picking.blank if they are set",
      source.name());
}

/// Of unit energy, and without the silence that it is often padded with.
std::vector<double> trimmed_code(std::vector<double> code) {
  double energy = 0;
  for (const double value : code) energy += value * value;
  for (double& value : code) value /= std::sqrt(energy);
  while (!code.empty() && !(std::abs(code.back()) > 1e-4)) code.pop_back();
  return code;
}

Band choose_band(Spectrum spectrum, const PickSettings& settings, double rate) {
  if (!settings.band_pass) return {spectrum.centre / 8, 0.5 - spectrum.centre / 8};
  if (settings.band) return {(*settings.band)[0] / rate, (*settings.band)[1] / rate};
  const double room = std::min(spectrum.centre, 0.5 - spectrum.centre);
  // A narrow band's cycles are told apart by its edges, which lie far out in the spectrum's skirts.
  const double wanted = std::clamp(0.2 * spectrum.centre, 3 * spectrum.spread, 4 * spectrum.spread);
  const double half = std::min(0.7 * room, wanted);
  return {spectrum.centre - half, spectrum.centre + half};
}

/// Both scans are treated alike, whichever of them is clipped or has spikes.
TraceSample take_sample(const TraceSource& source, const ScanGeometry& geometry, PickPlan& plan) {
  TraceSample sample(source, geometry);
  if (sample.size() == 0) refuse_silence(source);
  plan.limits = {std::fmin(plan.limits.low, sample.limits.low),
                 std::fmax(plan.limits.high, sample.limits.high)};
  plan.has_spikes |= sample.had_spikes;
  return sample;
}

/// A pulse of a sample.
struct Sighting {
  Index row;
  double length;
  double time;  ///< of its rise
  Arrival arrival;
  bool clipped;
};

std::vector<Sighting> sight(const TraceSample& sample, const AnalysedWindows& analysed) {
  std::vector<Sighting> sightings;
  for (Index row = 0; row < sample.size(); ++row) {
    const Arrival arrival = analysed.arrivals.data()[row];
    if (!arrival.found) continue;
    const double time = sample.format.start_time + arrival.rise / sample.format.sampling_rate;
    const bool clipped = analysed.clipped.data()[row] != 0;
    sightings.push_back({row, sample.lengths[row], time, arrival, clipped});
  }
  std::ranges::stable_sort(sightings, {}, &Sighting::length);
  return sightings;
}

/// The median slope between rays of unlike length; NaN when there are too few.
double fit_speed(const std::vector<Sighting>& sightings) {
  std::vector<double> slownesses;
  const std::size_t apart = sightings.size() / 2;
  for (std::size_t i = 0; i + apart < sightings.size(); ++i) {
    const Sighting& near = sightings[i];
    const Sighting& far = sightings[i + apart];
    if (far.length < 1.05 * near.length) continue;
    slownesses.push_back((far.time - near.time) / (far.length - near.length));
  }
  return slownesses.size() >= 8 ? 1 / median(slownesses) : NAN;
}

std::vector<double> offsets(const std::vector<Sighting>& sightings, double speed) {
  return mapped(sightings, [&](const Sighting& seen) { return seen.time - seen.length / speed; });
}

double choose_speed(const Scan& scan, const std::vector<Sighting>& sightings, double stated) {
  const double fitted = fit_speed(sightings);
  if (std::isnan(fitted)) {
    if (stated > 0) return stated;
    throw InputError(
        "{}: the rays are too few or too alike to fit the medium's speed; add "
        "/reference/sound_speed, or /temperature for water",
        scan.name);
  }
  constexpr double most_log_ratio = 0.5;  // no object changes the speed by more
  if (std::abs(std::log(fitted / (stated > 0 ? stated : fitted))) < most_log_ratio) return fitted;
  // A true speed explains most of how the pulses' times vary.
  const auto range_at = [&](double speed) {
    const std::vector values = offsets(sightings, speed);
    return quantile(values, 0.85) - quantile(values, 0.15);
  };
  if (!(fitted > 0 && range_at(fitted) < range_at(INFINITY) / 2)) {
    throw InputError(
        "{}: the traces' first pulses do not come later as the rays get longer; if spikes or other "
        "interference pass for pulses, raise picking.threshold or narrow picking.band, and "
        "otherwise check the order of the elements and that the axes are emitter, receiver, time",
        scan.name);
  }
  throw InputError(
      "{}: the pulses travel at {:.4g} m/s, not {:.4g}; check that `sampling_rate` is in Hz and "
      "the positions in metres",
      scan.name, fitted, stated);
}

/// Of the clearer half, the pulse of middling frequency.
Sighting typical(std::vector<Sighting> sightings) {
  std::ranges::stable_sort(sightings, {}, [](const Sighting& seen) {
    return seen.clipped ? INFINITY : seen.arrival.noise / seen.arrival.power;
  });
  sightings.resize(ceil_div<std::size_t>(sightings.size(), 2));
  std::ranges::stable_sort(sightings, {}, [](auto& seen) { return seen.arrival.frequency; });
  return sightings[sightings.size() / 2];
}

void adopt_model(const AnalysedWindows& analysed, int samples, const Sighting& seen,
                 PickPlan& plan) {
  const Analytic z = Analytic{analysed.re.data(), analysed.im.data()}.from(seen.row * samples);
  Arrival arrival = seen.arrival;
  // How far from its peak, forwards or backwards, the pulse keeps a share of its power.
  const auto edge = [&](float share, int way) {
    int t = arrival.peak;
    while (t + way >= 0 && t + way < samples && z.power(t + way) > share * arrival.power) t += way;
    return t;
  };
  const int fall = edge(0.25, 1);
  const bool rings = edge(0.016, 1) - fall > 2 * (edge(0.25, -1) - edge(0.016, -1)) + 1;
  plan.width = std::max(3, int(std::lround(fall + 0.5 - arrival.rise)));

  const int first = std::max(0, arrival.peak - 2 * plan.width);
  const int last = std::min(samples, arrival.peak + 2 * plan.width + 1);
  arrival.peak -= first;
  arrival.onset -= float(first);
  arrival.rise -= float(first);
  plan.model = {
      {z.re + first, z.re + last}, {z.im + first, z.im + last}, arrival, seen.clipped, rings};
  plan.model.re.resize(last - first + thread_group::lanes);
  plan.model.im.resize(last - first + thread_group::lanes);

  // A Gaussian spectrum's variance, from how much one sample's lag lowers the autocorrelation.
  const double kept = std::sqrt(z.correlate(z, 1, first, last - 1).power()) / z.energy(first, last);
  plan.frequency = arrival.frequency * plan.rate / two_pi;
  plan.spread = std::sqrt(-2 * std::log(kept)) * plan.rate / two_pi;
}

/// Whether the strong part of a pulse follows its first arrival by a time that varies by over a
/// period, as where several paths overlap. A model pulse is then no clock.
bool has_weak_first_arrivals(const TraceSample& sample, PickPlan plan) {
  constexpr float least_clarity = 50;
  plan.settings.picker = Picker::first_break;
  std::vector<double> lags;
  for (const Sighting& seen : sight(sample, sample.analyse(plan))) {
    if (seen.arrival.clarity > least_clarity && !seen.clipped)
      lags.push_back(seen.arrival.rise - seen.arrival.onset);
  }
  const double period = 2 / (plan.band.low + plan.band.high);
  return lags.size() >= 32 && median(lags) < period &&
         quantile(lags, 0.95) - quantile(lags, 0.05) > period;
}

/// Soft tissue is within 3% of water; the object's own pulses may ask for more.
double largest_delay(const std::vector<Sighting>& in_object, double longest, const PickPlan& plan) {
  std::vector<double> sizes = offsets(in_object, plan.speed);
  for (double& size : sizes) size = std::abs(size - plan.time_zero);
  return std::fmax(0.03 * longest / plan.speed, 1.5 * quantile(sizes, 0.95));
}

void size_windows(double max_delay, int samples, PickPlan& plan) {
  constexpr int short_trace = 256;
  plan.max_delay = int(std::min<double>(samples, std::ceil(max_delay * plan.rate)));
  plan.lead = plan.max_delay + 3 * plan.width;
  const int needed = plan.lead + plan.max_delay + 5 * plan.width + int(plan.code.size());
  plan.columns = samples <= short_trace ? samples : std::min(samples, ceil_div(needed, 16) * 16);
}

}  // namespace

Gate PickPlan::gate(const TraceFormat& format, double length) const {
  const auto sample_at = [&](double time) {
    return int(std::lround(std::clamp((time - format.start_time) * rate, -1e9, 1e9)));
  };
  const int start = columns >= format.samples ? 0 : sample_at(time_zero + length / speed) - lead;
  const int first = std::clamp(std::max(0, sample_at(blank)) - start, 0, columns);
  return {start, first, std::clamp(format.samples - start, first, columns)};
}

PickPlan PickPlan::widened(int samples) const {
  PickPlan wide = *this;
  if (settings.picker == Picker::stereo) wide.settings.picker = Picker::correlation;
  size_windows(4 * max_delay / rate, samples, wide);
  return wide;
}

PickPlan plan_picking(const Scan& scan, const PickSettings& settings) {
  require_usable(scan, settings);
  const auto& [object, water, excitation] = scan.signals;
  const TraceSource& source = water ? *water : *object;
  const int samples = source.format().samples;
  const double stated_speed = stated_reference(scan).shot_speed;

  PickPlan plan{.settings = settings, .rate = source.format().sampling_rate};
  const TraceSample sample = take_sample(source, scan.geometry, plan);
  if (settings.matched_filter) plan.code = trimmed_code(excitation);
  plan.blank = settings.blank ? *settings.blank : sample.end_of_crosstalk(stated_speed);
  const Spectrum spectrum = sample.spectrum(plan);
  if (!(spectrum.centre > 0)) refuse_silence(source);
  plan.band = choose_band(spectrum, settings, plan.rate);
  plan.width = std::max(3, int(0.3 / spectrum.spread));  // as for a Gaussian pulse

  if (!water && settings.picker == Picker::combined && plan.code.empty() &&
      has_weak_first_arrivals(sample, plan))
    plan.settings.picker = Picker::first_break;
  const AnalysedWindows analysed = sample.analyse(plan);
  std::vector<Sighting> in_water = sight(sample, analysed);
  if (std::ssize(in_water) <= sample.size() / 30) refuse_silence(source);
  std::vector<Sighting> in_object = in_water;
  plan.speed = choose_speed(scan, in_water, stated_speed);
  // The shortest rays have crossed the least of the object, so their pulses are the least changed.
  if (!water) in_water.resize(ceil_div<std::size_t>(in_water.size(), 4));
  plan.time_zero = median(offsets(in_water, plan.speed));
  adopt_model(analysed, samples, typical(in_water), plan);

  if (water) {
    const TraceSample through_object = take_sample(*object, scan.geometry, plan);
    in_object = sight(through_object, through_object.analyse(plan));
  }
  const double longest = std::ranges::max(sample.lengths);
  size_windows(settings.max_delay.value_or(largest_delay(in_object, longest, plan)),
               std::max(samples, object->format().samples), plan);
  return plan;
}

}  // namespace recon
