#include "recon/calibration/pick_and_calibrate.hpp"

#include "kernels/runtime/error.hpp"
#include "kernels/runtime/large_vector.hpp"
#include "recon/calibration/pilot_image.hpp"
#include "recon/picking/losses.hpp"
#include "recon/picking/pick_traces.hpp"

namespace recon {
namespace {

void warn_of_faults(const Faults& faults, const ScanGeometry& geometry, const Observer& observer) {
  for (const auto& [fault, kind, remedy] : fault_kinds) {
    const std::string names = name_faulty(faults, fault, geometry);
    if (!names.empty())
      observer.warn(fmt::format("{} {} (counted from 0): {}", kind, names, remedy));
  }
  if (faults.shot_inverted) {
    observer.warn(
        "the object's signals have reversed polarity against the water shot; allowed for");
  }
}

/// The first measurement from `at` on that begins a gather, or the end.
Index next_gather(const ScanGeometry& geometry, Index at) {
  const auto emitter = [&](Index of) {
    return geometry.pair(of % geometry.per_position()).emitter;
  };
  while (at % geometry.per_position() != 0 && emitter(at) == emitter(at - 1)) ++at;
  return at;
}

Index count_picked(const Scan& scan, std::span<const float> delays,
                   std::span<const TracePick> picks, const Observer& observer) {
  const Index picked =
      std::ranges::count_if(delays, [](float delay) { return !std::isnan(delay); });
  const Index lost = std::ranges::count_if(picks, &TracePick::is_lost);
  if (picked == 0) {
    throw InputError(
        "{}: no trace holds a whole pulse where one is expected; check the positions, or raise "
        "picking.max_delay",
        scan.signals.object->name());
  }
  if (lost > picked / 20) {
    observer.warn(
        fmt::format("{} traces have a pulse in water but none through the object; if it is not too "
                    "faint, raise picking.max_delay",
                    lost));
  }
  return picked;
}

/// Moves a pick by whole periods if noise left its cycle in doubt, and an image of all picks then
/// explains it. What many rays show is in that image, and so stays. Returns how many it moved.
Index repair_skips(const ScanGeometry& geometry, std::span<const TracePick> picks, double period,
                   std::span<float> delays) {
  constexpr double voxels = 100'000;
  constexpr Index rays = 65'536;
  constexpr double least_share = 0.01;  // the solver's robust loss is enough for fewer
  constexpr double most_misfit = 0.25;  // periods, after the move
  const Index per_slice = std::ssize(delays) / std::max<Index>(1, std::ssize(geometry.slice_z));
  const auto is_ambiguous = [](const TracePick& pick) {
    return (pick.flags & pick_ambiguous) != 0;
  };
  Index repaired = 0;
  for (Index first = 0; first < std::ssize(delays); first += per_slice) {
    const Index in_doubt = std::ranges::count_if(picks.subspan(first, per_slice), is_ambiguous);
    if (double(in_doubt) < least_share * double(per_slice)) continue;
    std::vector<Link> links;
    for (Index at = first; at < first + per_slice; ++at) {
      if (std::isfinite(delays[at]))
        links.push_back({at, geometry.pair(at % geometry.per_position()), geometry.length(at)});
    }
    if (links.empty()) continue;
    const std::vector seen = values_at(links, [&](Index at) { return delays[at]; });
    const std::vector expected = PilotImage(geometry, links, voxels, rays).explain(seen);
    for (std::size_t i = 0; i < links.size(); ++i) {
      const double periods = (seen[i] - expected[i]) / period;
      const double skipped = is_ambiguous(picks[links[i].at]) ? std::round(periods) : 0;
      if (skipped == 0 || std::abs(periods - skipped) > most_misfit) continue;
      delays[links[i].at] -= float(skipped * period);
      ++repaired;
    }
  }
  return repaired;
}

}  // namespace

bool needs_picking(const Scan& scan) {
  return scan.signals.object && scan.readings.tof.empty() && scan.readings.delay.empty();
}

CalibratedPicks pick_and_calibrate(const Scan& scan, const PickSettings& settings,
                                   const Context& context, bool anew) {
  const Observer& observer = context.observer;
  Communicator& communicator = *context.communicator;
  if (anew && !scan.signals.object && scan.readings.reference_tof.empty()) {
    throw InputError("{} has no /signals to pick, nor a /reference/tof to calibrate with",
                     scan.name);
  }
  if (!scan.signals.object || !(anew || needs_picking(scan))) {
    CalibratedPicks found;
    found.picks.readings = calibrate_times(scan, settings, found.calibration, observer);
    warn_of_faults(found.calibration.faults, scan.geometry, observer);
    return found;
  }
  const PickPlan plan = plan_picking(scan, settings);
  std::vector picks = large_vector<TracePick>(scan.signals.object->traces());
  constexpr double cpu_seconds_per_sample = 8e-9;
  const Device chosen = context.device_for(cpu_seconds_per_sample * double(picks.size()) *
                                           plan.columns / thread_count());
  const auto share_of = [&](int rank) {
    const auto start = [&](int of) {
      return next_gather(scan.geometry, communicator.first_of(std::ssize(picks), of));
    };
    return std::span(picks).subspan(start(rank), start(rank + 1) - start(rank));
  };
  const std::span own = share_of(communicator.rank());
  pick_traces(scan, plan, chosen, own.data() - picks.data(), own, observer);
  for (int rank = 0; rank < communicator.size(); ++rank)
    communicator.broadcast(std::as_writable_bytes(share_of(rank)), rank);
  CalibratedPicks found = interpret_picks(scan, plan, std::move(picks), observer);
  found.picks.device = chosen;
  return found;
}

CalibratedPicks interpret_picks(const Scan& scan, const PickPlan& plan,
                                std::vector<TracePick> picks, const Observer& observer) {
  const bool has_water = scan.signals.water != nullptr;
  const Index count = std::ssize(picks);
  const std::vector<Link> links =
      sample_links(scan.geometry, [&](Index at) { return is_recorded(picks[at]); });
  Picks report{.picker = plan.settings.picker,
               .traces = count,
               .frequency = plan.frequency,
               .onset = large_vector<float>(count)};
  Calibration calibration{
      .faults = find_faults(scan.geometry, links, picks, has_water, plan.model.arrival.power)};

  Readings readings{.delay = large_vector<float>(count),
                    .sigma = large_vector<float>(count),
                    .loss_frequency = plan.frequency};
  const float onset_to_rise =
      (plan.model.arrival.rise - plan.model.arrival.onset) / float(plan.rate);
  for_each_measurement(scan.geometry, [&](Index at, Pair pair) {
    picks[at].water_time -= onset_to_rise;
    const TracePick pick = calibration.faults.leaves_out(pair) ? TracePick{} : picks[at];
    readings.delay[at] = (calibration.faults.is_inverted(pair) ? pick.inverted_delay : pick.delay) -
                         (has_water ? 0 : onset_to_rise);
    readings.sigma[at] = pick.sigma;
    report.onset[at] = pick.onset;
  });
  report.picked = count_picked(scan, readings.delay, picks, observer);
  const bool has_losses =
      calibrate_picks(scan, plan.settings, readings.delay, picks, calibration, observer);
  warn_of_faults(calibration.faults, scan.geometry, observer);
  const ScanGeometry geometry = calibration.applied_to(scan.geometry);
  if (plan.settings.repair)
    report.repaired = repair_skips(geometry, picks, 1 / plan.frequency, readings.delay);
  if (has_losses) {
    estimate_losses(geometry, plan, picks, readings);
  } else {
    observer.warn(
        "no rays clearly show how strong a pulse through water is, so there are no losses; add a "
        "water shot");
  }
  report.readings = std::move(readings);
  return {std::move(report), std::move(calibration)};
}

Scan picked_scan(const Scan& scan, const CalibratedPicks& found) {
  Scan picked = scan;
  picked.geometry = found.calibration.applied_to(std::move(picked.geometry));
  picked.readings = found.picks.readings_of(scan);
  picked.signals = {};
  if (found.calibration.medium) {
    picked.reference_speed = found.calibration.medium->speed;
    picked.reference_temperature.reset();  // the delays are against the water around the object
  }
  return picked;
}

}  // namespace recon
