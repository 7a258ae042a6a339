#include "recon/signals/pick.hpp"

#include "kernels/cpu/large_vector.hpp"
#include "kernels/cpu/tasks.hpp"
#include "kernels/error.hpp"
#include "recon/plan.hpp"
#include "recon/preparation/reference.hpp"
#include "recon/signals/losses.hpp"
#include "recon/signals/stream.hpp"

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

/// Calls visit(measurement, pair) on all threads.
template <class Visit>
void for_each_measurement(const ScanGeometry& geometry, const Visit& visit) {
  const Index per_shot = geometry.per_shot();
  const Index count = geometry.shots() * per_shot;
#pragma omp parallel for if (count > 32768)
  for (Index at = 0; at < count; ++at) visit(at, geometry.pair(at % per_shot));
}

Calibration calibrate_array(ScanGeometry& geometry, const Observations& times, double speed,
                            bool is_stated, const PickSettings& settings,
                            const Observer& observer) {
  Calibration calibration = calibrate_delays(geometry, times, speed, is_stated);
  if (settings.calibrate) calibrate_positions(geometry, times, calibration);
  if (calibration.positions == Positions::undetermined) {
    observer.warn(
        "the water shot cannot determine the elements' positions, because their rays span too "
        "narrow a fan; the nominal positions are kept");
  }
  return calibration;
}

/// The elements' delays are in both shots and cancel; a change of temperature does not.
Calibration use_water_shot(Scan& scan, const PickPlan& plan, std::span<const Link> links,
                           std::span<const TracePick> picks, const Observer& observer) {
  const Reference stated = stated_reference(scan);
  const bool is_stated = stated.shot_speed > 0;
  const Observations times(links, [&](const Link& link) { return picks[link.at].water_time; });
  Calibration calibration =
      calibrate_array(scan.geometry, times, is_stated ? stated.shot_speed : plan.speed, is_stated,
                      plan.settings, observer);
  if (stated.speed != stated.shot_speed) {
    const double drift = 1 / stated.speed - 1 / stated.shot_speed;
    for_each_measurement(scan.geometry, [&](Index at, Pair) {
      scan.readings.delay[at] -= float(drift * scan.geometry.length(at));
    });
  }
  scan.reference_speed = is_stated ? stated.speed : calibration.speed;
  return calibration;
}

/// Rays that miss the object stand in for the water shot. `links` is left holding them.
Calibration use_water_rays(Scan& scan, const PickPlan& plan, std::vector<Link>& links,
                           const Observer& observer) {
  std::vector<float>& times = scan.readings.delay;
  const auto time_of = [&](const Link& link) { return times[link.at]; };
  const double stated = stated_reference(scan).speed;
  const Observations all(links, time_of);
  const Observations outermost(outermost_links(scan.geometry, all.links), time_of);
  Calibration calibration =
      calibrate_delays(scan.geometry, outermost, stated > 0 ? stated : plan.speed, stated > 0);
  const auto excess = [&](Index at, Pair pair) {
    return times[at] - scan.geometry.length(at) / calibration.speed - calibration.delays(pair);
  };
  links = outermost.links;

  if (plan.settings.time_zero) {
    const Arrival& model = plan.model.arrival;
    calibration.delays = fit_element_terms(scan.geometry, {{}, time_of});
    calibration.delays.constant = *plan.settings.time_zero + (model.rise - model.onset) / plan.rate;
  } else {
    const auto elements = scan.geometry.emitters.size() + scan.geometry.receivers.size();
    if (calibration.delays.scatter * plan.frequency > 0.1 || links.size() < elements) {
      observer.warn(
          "without a water shot, time zero is fitted to the shortest rays, but these are too few "
          "or do not agree as rays through water would; add a water shot or set picking.time_zero");
    }
  }
  for_each_measurement(scan.geometry,
                       [&](Index at, Pair pair) { times[at] = float(excess(at, pair)); });
  scan.reference_speed = calibration.speed;
  return calibration;
}

/// The first measurement from `at` on that begins a frame, or the end.
Index next_frame(const ScanGeometry& geometry, Index at) {
  const auto emitter = [&](Index of) { return geometry.pair(of % geometry.per_shot()).emitter; };
  while (at % geometry.per_shot() != 0 && emitter(at) == emitter(at - 1)) ++at;
  return at;
}

Index count_picked(const Scan& scan, std::span<const TracePick> picks, const Observer& observer) {
  Index picked = 0;
  Index lost = 0;
  for (std::size_t at = 0; at < picks.size(); ++at) {
    picked += Index(!std::isnan(scan.readings.delay[at]));
    lost += Index(std::isnan(picks[at].delay) && !std::isnan(picks[at].water_time));
  }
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

/// For a scan that came with times.
PickReport calibrate_from_times(Scan& scan, const PickSettings& settings,
                                const Observer& observer) {
  const std::vector<float>& water = scan.readings.reference_tof;
  if (water.empty() || !settings.calibrate) return {};
  const double speed = find_reference(scan, Layout(scan.geometry)).shot_speed;
  const auto is_given = [&](Index at) { return water[at] > 0; };
  const Observations times(sample_links(scan.geometry, is_given), [&](const Link& link) {
    return std::abs(water[link.at] * speed / link.length - 1) < 0.5 ? water[link.at] : NAN;
  });
  const bool is_stated = stated_reference(scan).shot_speed > 0;
  return {.calibration =
              calibrate_array(scan.geometry, times, speed, is_stated, settings, observer)};
}

}  // namespace

bool needs_picking(const Scan& scan) {
  return scan.signals.object && scan.readings.tof.empty() && scan.readings.delay.empty();
}

PickReport pick_and_calibrate(Scan& scan, const PickSettings& settings, const std::string& device,
                              const Observer& observer, Team& team) {
  if (!needs_picking(scan)) return calibrate_from_times(scan, settings, observer);
  const PickPlan plan = plan_picking(scan, settings);
  std::vector picks = large_vector<TracePick>(scan.signals.object->traces());
  constexpr double cpu_seconds_per_sample = 8e-9;
  const Device chosen = engine_device(
      device, cpu_seconds_per_sample * double(picks.size()) * plan.columns / thread_count());
  const auto share_of = [&](int rank) {
    const auto start = [&](int of) {
      return next_frame(scan.geometry, team.first_of(std::ssize(picks), of));
    };
    return std::span(picks).subspan(start(rank), start(rank + 1) - start(rank));
  };
  const std::span own = share_of(team.rank());
  pick_frames(scan, plan, chosen, own.data() - picks.data(), own, observer);
  for (int rank = 0; rank < team.size(); ++rank)
    team.broadcast(std::as_writable_bytes(share_of(rank)), rank);
  PickReport report = interpret_picks(scan, plan, std::move(picks), observer);
  report.device = chosen;
  return report;
}

PickReport pick_anew(Scan& scan, const PickSettings& settings, const std::string& device,
                     const Observer& observer) {
  if (scan.signals.object) scan.readings = {};
  if (!scan.signals.object && scan.readings.reference_tof.empty()) {
    throw InputError("{} has no /signals to pick, nor a /reference/tof to calibrate with",
                     scan.name);
  }
  return pick_and_calibrate(scan, settings, device, observer);
}

PickReport interpret_picks(Scan& scan, const PickPlan& plan, std::vector<TracePick> picks,
                           const Observer& observer) {
  const bool has_water = scan.signals.water != nullptr;
  const Index count = std::ssize(picks);
  std::vector<Link> links =
      sample_links(scan.geometry, [&](Index at) { return is_recorded(picks[at]); });
  PickReport report{
      .traces = count,
      .frequency = plan.frequency,
      .speed_source = stated_reference(scan).source,
      .faults = find_faults(scan.geometry, links, picks, has_water, plan.model.arrival.power),
      .onset = large_vector<float>(count)};
  warn_of_faults(report.faults, scan.geometry, observer);
  std::erase_if(links, [&](const Link& link) { return report.faults.is_dead(link.pair); });

  Readings& readings = scan.readings = {.delay = large_vector<float>(count),
                                        .sigma = large_vector<float>(count),
                                        .loss_frequency = plan.frequency};
  for_each_measurement(scan.geometry, [&](Index at, Pair pair) {
    const TracePick pick = report.faults.is_dead(pair) ? TracePick{} : picks[at];
    readings.delay[at] = report.faults.is_inverted(pair) ? pick.inverted_delay : pick.delay;
    readings.sigma[at] = pick.sigma;
    report.onset[at] = pick.onset;
  });

  report.calibration = has_water ? use_water_shot(scan, plan, links, picks, observer)
                                 : use_water_rays(scan, plan, links, observer);
  if (plan.settings.repair) {
    report.skips = repair_skips(scan.geometry, 1 / plan.frequency, readings.delay, readings.sigma);
  }
  report.picked = count_picked(scan, picks, observer);

  if (has_water || refer_to_water(scan.geometry, links, picks)) {
    estimate_losses(scan.geometry, plan, picks, readings);
  } else {
    observer.warn(
        "the shortest rays do not tell how strong a pulse through water is, so there are no "
        "losses; add a water shot");
  }
  if (report.speed_source.empty()) report.speed_source = "fitted to the signals";
  scan.signals = {};
  scan.reference_temperature.reset();  // the delays are now against the water around the object
  return report;
}

}  // namespace recon
