#include "recon/calibration/calibration.hpp"

#include "kernels/runtime/error.hpp"
#include "recon/calibration/array_fit.hpp"
#include "recon/calibration/joint_fit.hpp"
#include "recon/core/statistics.hpp"

namespace recon {

namespace {

/// Between the stated speed and the water shot's. It is 3 °C, or 0.5 mm on a radius of 100 mm.
constexpr double most_disagreement = 5e-3;

/// NaN for what is missing, or a placeholder for that.
ValueAt times_in(const std::vector<float>& times) {
  return [&times](Index at) { return times[at] > 0 && times[at] < HUGE_VALF ? times[at] : NAN; };
}

/// One of the picks' values, in a `unit`; NaN where clipping has spoiled it.
ValueAt unclipped(std::span<const TracePick> picks, float TracePick::*value, double unit = 1) {
  return [=](Index at) {
    return (picks[at].flags & pick_clipped) != 0 ? NAN : picks[at].*value / unit;
  };
}

/// The median along the rays; NaN without any.
double usual_speed(const ScanGeometry& geometry, const ValueAt& time) {
  const auto speed = [&](Index at) { return geometry.length(at) / time(at); };
  const Index count = geometry.positions() * geometry.per_position();
  return median(mapped(sample_where(count, [&](Index at) { return speed(at) > 0; }), speed));
}

/// s/m: how much slower the water was around the object than in the water shot.
double drift(const Reference& medium) { return 1 / medium.speed - 1 / medium.shot_speed; }

/// Less the times at `slowness`, and without the elements that are left out.
ValueAt excess_over(const ScanGeometry& geometry, const ValueAt& time, double slowness,
                    const Faults& faults) {
  return [=, &geometry, &faults](Index at) {
    const Pair pair = geometry.pair(at % geometry.per_position());
    return faults.leaves_out(pair) ? NAN : time(at) - geometry.length(pair) * slowness;
  };
}

/// The links to fit, after leaving out any misplaced elements.
LinkValues without_misplaced(const ScanGeometry& geometry, const ValueAt& time, double speed,
                             const Corrections& allowed, Faults& faults) {
  const ValueAt excess = excess_over(geometry, time, 1 / speed, faults);
  LinkValues seen = links_to_fit(geometry, excess);
  const double large = crossing_time(seen.links, speed);  // more than any object can add
  const double usual = median(seen.values);
  const auto is_far = [&](double value) { return std::abs(value - usual) > large; };
  if (!allowed.elements || std::ranges::none_of(seen.values, is_far)) return seen;
  ElementFit(geometry, seen, true).mark_misplaced(large, faults);
  return {seen.links, values_at(seen.links, excess)};
}

/// Fits the delays, the speed and the positions to a water shot, and returns that speed. It is the
/// joint model without an object.
double calibrate_array(const Scan& scan, const ValueAt& time, const Corrections& allowed,
                       Calibration& calibration, const Observer& observer) {
  const ScanGeometry& geometry = scan.geometry;
  const double stated = stated_reference(scan).shot_speed;
  const double guess = stated > 0 ? stated : usual_speed(geometry, time);
  without_misplaced(geometry, time, guess, allowed, calibration.faults);
  const LinkValues seen(geometry, excess_over(geometry, time, 1 / guess, calibration.faults));
  if (seen.links.empty()) return guess;
  const ElementFit fit(geometry, seen, allowed.speed || stated == 0);
  const double speed = 1 / (1 / guess + fit.slope);
  const double usual = crossing_time(seen.links, 1);
  const auto spreads = mapped(seen.links, [&](const Link& link) { return link.length - usual; });
  // Displaced elements err alike on all their rays, so more rays do not lessen this.
  const double doubt =
      fit.scatter / robust_scatter(spreads) / std::sqrt(double(geometry.receivers.size()));
  if (stated > 0 && std::abs(fit.slope) > std::max(most_disagreement / stated, 4 * doubt)) {
    const double rate = scan.signals.water ? scan.signals.water->format().sampling_rate : 0;
    const std::string or_rate =
        fmt::format("That speed would need a `sampling_rate` of {:.4g} Hz, not {:.4g}. ",
                    rate * stated / speed, rate);
    throw InputError(
        "{}: the water shot shows {:.5g} m/s, but the scan states {:.5g} m/s. {}Correct or remove "
        "{}; if instead the array's size is wrong, leave `speed` out of picking.corrections",
        scan.name, speed, stated, rate > 0 ? or_rate : "",
        scan.reference_speed ? speed_place : "the temperature");
  }
  calibration.delays = fit.terms;
  // A water shot cannot tell a larger array from slower water. The array keeps its size, unless
  // the stated speed asks for no more than the elements' own errors could.
  const bool trusts_speed = stated > 0 && std::abs(fit.slope) < 2 * doubt;
  if (trusts_speed) calibration.delays.constant += fit.slope * usual;
  const LinkValues times(seen.links, values_at(seen.links, time));
  if (allowed.positions)
    calibrate_positions(geometry, times, trusts_speed ? stated : speed, fit.scatter, calibration);
  if (std::isinf(calibration.uncertainty)) {
    observer.warn(
        "the water shot cannot determine the elements' positions, because their rays span too "
        "narrow a fan; the nominal positions are kept");
  }
  return stated > 0 ? stated : speed;
}

/// What differs between a scan and its water shot for all rays alike. `loss` may be empty.
void find_shifts(const ScanGeometry& geometry, const ValueAt& delay, const ValueAt& loss,
                 double speed, const Corrections& allowed, Calibration& calibration,
                 const Observer& observer) {
  LinkValues seen = links_to_fit(geometry, delay);
  if (seen.links.empty()) return;
  const JointFit fit(geometry, std::move(seen), speed, false);
  if (allowed.gains && loss) calibration.gain_shift = fit.clear_loss_offset(loss);
  if (const auto line = fit.clear_offset(true); line && allowed.time_zero) {
    const double late = calibration.trigger_shift = line->constant;
    observer.warn(
        fmt::format("the rays past the object all come {:.3g} ns {} than in the water shot; taken "
                    "out of every delay as a change of trigger",
                    1e9 * std::abs(late), late > 0 ? "later" : "earlier"));
  }
  if (const double weaker = calibration.gain_shift; weaker != 0) {
    observer.warn(
        fmt::format("the rays past the object are all {:.3g} dB {} than in the water shot; taken "
                    "out of every loss as a change of gain",
                    std::abs(weaker), weaker > 0 ? "weaker" : "stronger"));
  }
}

/// Such as "receiver 4 (2e-06 s)"; empty when all are 0.
std::string name_delays(const std::vector<double>& delays, std::string_view noun) {
  const Index count = std::ssize(delays) - std::ranges::count(delays, 0.0);
  if (count == 0) return {};
  const auto worst = std::ranges::max_element(delays, {}, [](double d) { return std::abs(d); });
  const std::string named = fmt::format("{} {} ({:.3g} s)", noun, worst - delays.begin(), *worst);
  return count == 1 ? named : fmt::format("{} {}s, most of all {}", count, noun, named);
}

/// Times without a water shot are presumed right, unless the joint fit clearly shows otherwise.
ElementTerms find_delays(const Scan& scan, const PickSettings& settings, Faults& faults,
                         const Observer& observer) {
  if (!settings.calibrate) return {settings.time_zero.value_or(0)};
  const Corrections& allowed = settings.corrections;
  const ValueAt time = times_in(scan.readings.tof);
  const double stated = stated_reference(scan).speed;
  const double speed = stated > 0 ? stated : usual_speed(scan.geometry, time);
  LinkValues seen = without_misplaced(scan.geometry, time, speed, allowed, faults);
  if (seen.links.empty()) return {};
  const JointFit fit(scan.geometry, std::move(seen), speed, allowed.delays);
  ElementTerms delays = fit.delays();
  if (!delays.emitters.empty()) {
    const std::string sending = name_delays(delays.emitters, "emitter");
    const std::string receiving = name_delays(delays.receivers, "receiver");
    observer.warn(
        fmt::format("channel delays are taken off /tof, at {}{}{}; elements are counted from 0",
                    sending, sending.empty() || receiving.empty() ? "" : " and ", receiving));
  }
  delays.constant = settings.time_zero.value_or(0);
  if (const auto line = fit.clear_offset(stated > 0);
      line && allowed.time_zero && !settings.time_zero) {
    delays.constant = line->constant;
    observer.warn(
        fmt::format("the rays past the object show a time of {:.3g} s over no distance; that "
                    "offset is taken off every time",
                    line->constant));
  }
  return delays;
}

/// Without a water shot, the rays that miss the object stand in for one.
bool refer_to_water_rays(const Scan& scan, const PickSettings& settings, std::vector<float>& times,
                         std::span<TracePick> picks, Calibration& calibration) {
  const ScanGeometry& geometry = scan.geometry;
  const Corrections& allowed = settings.corrections;
  // The fit takes no weights, so it leaves out the picks that are far less sure than most.
  const auto sigma = [&](Index at) { return picks[at].sigma; };
  const auto is_picked = [&](Index at) { return sigma(at) > 0; };
  const double most_sigma = 4 * median(mapped(sample_where(std::ssize(picks), is_picked), sigma));
  const ValueAt time = [&](Index at) {
    return picks[at].sigma < most_sigma ? times[at] - settings.time_zero.value_or(0) : NAN;
  };
  Reference medium = stated_reference(scan);
  const bool is_stated = medium.speed > 0;
  if (!is_stated) medium = {usual_speed(geometry, time), 0, "fitted to the signals"};
  LinkValues seen = without_misplaced(geometry, time, medium.speed, allowed, calibration.faults);
  if (seen.links.empty())
    throw InputError("{}: every pulse comes before picking.time_zero; correct it", scan.name);
  JointFit fit(geometry, std::move(seen), medium.speed, allowed.delays);
  const std::optional<WaterLine> line = fit.sure_line(is_stated);
  const bool fits_time_zero = allowed.time_zero && !settings.time_zero;
  if (fits_time_zero && !line) {
    throw InputError(
        "{}: time zero is unknown, because there is no water shot, and too few rays clearly miss "
        "the object; set picking.time_zero to when a pulse's onset would come over no distance (0 "
        "if the traces count from the emission)",
        scan.name);
  }
  calibration.delays = fit.delays();
  calibration.delays.constant = fits_time_zero ? line->constant : settings.time_zero.value_or(0);
  if (line && !is_stated) medium.speed = 1 / (1 / medium.speed + line->slope);
  medium.shot_speed = medium.speed;
  calibration.medium = medium;
  for_each_measurement(geometry, [&](Index at, Pair pair) {
    const double in_water = geometry.length(pair) / medium.speed + calibration.delays(pair);
    times[at] = calibration.faults.leaves_out(pair) ? NAN : float(times[at] - in_water);
  });
  if (!line) return false;

  constexpr double least_decibels = 0.02;
  constexpr double most_decibels = 0.5;  // of scatter, beyond which the losses would be noise
  const auto level = fit.through_water(unclipped(picks, &TracePick::loss),
                                       allowed.gains ? least_decibels : INFINITY);
  if (std::isinf(level.second.error) || level.second.scatter > most_decibels) return false;
  const double hertz = scan.signals.object->format().sampling_rate;
  const auto pitch = fit.through_water(unclipped(picks, &TracePick::frequency, hertz), 1e-4);
  calibration.losses = level.first;
  for_each_measurement(geometry, [&](Index at, Pair pair) {
    const double spreading = std::log(geometry.length(pair));
    picks[at].loss -= float(level.first(pair) + level.second.slope * spreading);
    picks[at].water_frequency = float(hertz * (pitch.first(pair) + pitch.second.slope * spreading));
  });
  return true;
}

}  // namespace

std::optional<Readings> calibrate_times(const Scan& scan, const PickSettings& settings,
                                        Calibration& calibration, const Observer& observer) {
  const Readings& given = scan.readings;
  const Corrections& allowed = settings.corrections;
  ElementTerms offsets;
  if (!given.reference_tof.empty()) {
    if (!settings.calibrate) return {};
    // Wrong units are the likelier fault, and the more useful to hear of.
    const Reference medium = find_reference(scan, given, Layout(scan.geometry));
    const ValueAt water = times_in(given.reference_tof);
    calibrate_array(scan, water, allowed, calibration, observer);
    if (!given.delay.empty() || given.tof.empty()) return {};
    const ValueAt object = times_in(given.tof);
    const ValueAt change = [&](Index at) { return object(at) - water(at); };
    const ValueAt delay = excess_over(scan.geometry, change, drift(medium), calibration.faults);
    find_shifts(scan.geometry, delay, {}, medium.speed, allowed, calibration, observer);
    offsets.constant = calibration.trigger_shift;
  } else if (given.delay.empty() && !given.tof.empty()) {
    offsets = calibration.delays = find_delays(scan, settings, calibration.faults, observer);
  }
  const bool loses_none = name_faulty(calibration.faults, fault_misplaced, scan.geometry).empty();
  if (offsets.constant == 0 && offsets.emitters.empty() && loses_none) return {};
  Readings corrected = given;
  for_each_measurement(scan.geometry, [&](Index at, Pair pair) {
    float& time = corrected.tof[at];
    if (time > 0) time = calibration.faults.leaves_out(pair) ? NAN : float(time - offsets(pair));
  });
  return corrected;
}

bool calibrate_picks(const Scan& scan, const PickSettings& settings, std::vector<float>& delays,
                     std::span<TracePick> picks, Calibration& calibration,
                     const Observer& observer) {
  if (!scan.signals.water) return refer_to_water_rays(scan, settings, delays, picks, calibration);
  Corrections allowed = settings.corrections;
  allowed.positions &= settings.calibrate;
  const double shot_speed = calibrate_array(
      scan, [&](Index at) { return picks[at].water_time; }, allowed, calibration, observer);
  Reference medium = stated_reference(scan);
  if (medium.shot_speed == 0)
    medium = {medium.speed + shot_speed, shot_speed, "fitted to the signals"};
  const ScanGeometry& geometry = scan.geometry;
  const ValueAt delay = excess_over(
      geometry, [&](Index at) { return delays[at]; }, drift(medium), calibration.faults);
  const ValueAt loss = unclipped(picks, &TracePick::loss);
  find_shifts(geometry, delay, loss, medium.speed, allowed, calibration, observer);
  for_each_measurement(geometry, [&](Index at, Pair) {
    delays[at] = float(delay(at) - calibration.trigger_shift);
    picks[at].loss -= float(calibration.gain_shift);
  });
  medium.shot_speed = medium.speed;  // the delays are now against the water around the object
  calibration.medium = medium;
  return true;
}

}  // namespace recon
