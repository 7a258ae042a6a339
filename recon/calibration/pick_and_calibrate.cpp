#include "recon/calibration/pick_and_calibrate.hpp"

#include "kernels/runtime/error.hpp"
#include "kernels/runtime/large_vector.hpp"
#include "kernels/runtime/tasks.hpp"
#include "recon/calibration/water.hpp"
#include "recon/picking/losses.hpp"
#include "recon/picking/pick_traces.hpp"
#include "recon/scan/reference_medium.hpp"
#include "recon/traveltime/inversion_plan.hpp"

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

/// The first measurement from `at` on that begins a frame, or the end.
Index next_frame(const ScanGeometry& geometry, Index at) {
  const auto emitter = [&](Index of) {
    return geometry.pair(of % geometry.per_position()).emitter;
  };
  while (at % geometry.per_position() != 0 && emitter(at) == emitter(at - 1)) ++at;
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

}  // namespace

bool needs_picking(const Scan& scan) {
  return scan.signals.object && scan.readings.tof.empty() && scan.readings.delay.empty();
}

PickReport pick_and_calibrate(Scan& scan, const PickSettings& settings, const std::string& device,
                              const Observer& observer, Communicator& team) {
  if (!needs_picking(scan)) return {.calibration = calibrate_from_times(scan, settings, observer)};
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
  pick_traces(scan, plan, chosen, own.data() - picks.data(), own, observer);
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
