#include "recon/calibration/water.hpp"

#include <fmt/core.h>

#include "recon/core/statistics.hpp"
#include "recon/scan/reference_medium.hpp"

namespace recon {
namespace {

ArrayFit calibrate_array(ScanGeometry& geometry, const LinkValues& times, double speed,
                         bool is_stated, const PickSettings& settings, const Observer& observer) {
  ArrayFit calibration = calibrate_delays(geometry, times, speed, is_stated);
  if (settings.calibrate) calibrate_positions(geometry, times, calibration);
  if (calibration.positions == Positions::undetermined) {
    observer.warn(
        "the water shot cannot determine the elements' positions, because their rays span too "
        "narrow a fan; the nominal positions are kept");
  }
  return calibration;
}

LinkValues unclipped(std::span<const Link> links, std::span<const TracePick> picks,
                     float TracePick::*value) {
  return {links, [&](const Link& link) {
            return (picks[link.at].flags & pick_clipped) != 0 ? NAN : picks[link.at].*value;
          }};
}

/// The median, if the values vary far less than their rays' lengths, as no medium's would; else 0.
double common_value(const LinkValues& seen) {
  const auto variation = [](const std::vector<double>& values) {
    return (quantile(values, 0.75) - quantile(values, 0.25)) / std::abs(median(values));
  };
  std::vector<double> lengths;
  for (const Link& link : seen.links) lengths.push_back(link.length);
  const bool is_common = lengths.size() >= 32 && variation(lengths) > 0.1 &&
                         variation(seen.values) < 0.5 * variation(lengths);
  return is_common ? median(seen.values) : 0;
}

/// A trigger or a gain that was changed between the shots shows in the rays that miss the object.
void level_shots(const ScanGeometry& geometry, std::vector<float>& delays, const PickPlan& plan,
                 std::span<const Link> links, std::span<TracePick> picks,
                 const Observer& observer) {
  const std::vector<Link> outermost = outermost_links(geometry, links);
  const double late = common_value({outermost, [&](const Link& link) { return delays[link.at]; }});
  if (std::abs(late) * plan.frequency > 0.05) {
    for (float& delay : delays) delay -= float(late);
    observer.warn(fmt::format(
        "the shortest rays all come {:.3g} ns {} than in the water shot; taken out of every delay "
        "as a change of trigger",
        1e9 * std::abs(late), late > 0 ? "later" : "earlier"));
  }
  const double weaker = common_value(unclipped(outermost, picks, &TracePick::loss));
  if (std::abs(weaker) > 0.2) {
    for (TracePick& pick : picks) pick.loss -= float(weaker);
    observer.warn(fmt::format(
        "the shortest rays are all {:.3g} dB {} than in the water shot; taken out of every loss "
        "as a change of gain",
        std::abs(weaker), weaker > 0 ? "weaker" : "stronger"));
  }
}

}  // namespace

ArrayFit use_water_shot(const Scan& scan, ScanGeometry& geometry, std::vector<float>& delays,
                        const PickPlan& plan, std::span<const Link> links,
                        std::span<TracePick> picks, const Observer& observer) {
  const Reference stated = stated_reference(scan);
  const bool is_stated = stated.shot_speed > 0;
  const LinkValues times(links, [&](const Link& link) { return picks[link.at].water_time; });
  ArrayFit calibration =
      calibrate_array(geometry, times, is_stated ? stated.shot_speed : plan.speed, is_stated,
                      plan.settings, observer);
  if (stated.speed != stated.shot_speed) {
    const double drift = 1 / stated.speed - 1 / stated.shot_speed;
    for_each_measurement(scan.geometry,
                         [&](Index at, Pair) { delays[at] -= float(drift * geometry.length(at)); });
  }
  level_shots(geometry, delays, plan, links, picks, observer);
  if (is_stated) calibration.speed = stated.speed;
  return calibration;
}

ArrayFit use_water_rays(const Scan& scan, std::vector<float>& times, const PickPlan& plan,
                        std::vector<Link>& links, const Observer& observer) {
  const auto time_of = [&](const Link& link) { return times[link.at]; };
  const double stated = stated_reference(scan).speed;
  const LinkValues all(links, time_of);
  const LinkValues outermost(outermost_links(scan.geometry, all.links), time_of);
  ArrayFit calibration =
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

  return calibration;
}

bool refer_to_water(const ScanGeometry& geometry, std::span<const Link> through_water,
                    std::span<TracePick> picks) {
  const auto spreading = [](double length) { return std::log(length); };
  const LinkValues losses = unclipped(through_water, picks, &TracePick::loss);
  const ElementTerms loss = fit_element_terms(geometry, losses, spreading);
  constexpr double most_decibels = 0.5;
  const std::size_t elements = geometry.emitters.size() + geometry.receivers.size();
  if (losses.links.size() < elements || !(loss.scatter < most_decibels)) return false;
  const ElementTerms frequency =
      fit_element_terms(geometry, unclipped(through_water, picks, &TracePick::frequency));
  for_each_measurement(geometry, [&](Index at, Pair pair) {
    picks[at].loss -= float(loss(pair, spreading(geometry.length(at))));
    picks[at].water_frequency = float(frequency(pair));
  });
  return true;
}

std::optional<ArrayFit> calibrate_from_times(const Scan& scan, ScanGeometry& geometry,
                                             const PickSettings& settings,
                                             const Observer& observer) {
  const std::vector<float>& water = scan.readings.reference_tof;
  if (water.empty() || !settings.calibrate) return {};
  const double speed = find_reference(scan, scan.readings, Layout(scan.geometry)).shot_speed;
  const auto is_given = [&](Index at) { return water[at] > 0; };
  const LinkValues times = plausible_times(sample_links(scan.geometry, is_given), water, speed);
  const bool is_stated = stated_reference(scan).shot_speed > 0;
  return calibrate_array(geometry, times, speed, is_stated, settings, observer);
}

}  // namespace recon
