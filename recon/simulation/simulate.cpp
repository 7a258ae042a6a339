#include "recon/simulation/simulate.hpp"

#include "kernels/runtime/large_vector.hpp"
#include "recon/core/context.hpp"
#include "recon/core/random.hpp"
#include "recon/core/statistics.hpp"
#include "recon/scan/reference_medium.hpp"
#include "recon/simulation/catalogue.hpp"

namespace recon {
namespace {

/// The ends of the scan's measurement `at`. The phantom of a 2D scan is cut at z = 0.
std::array<Point, 2> ray_in_phantom(const Layout& layout, Index at) {
  const RayEnds ends = layout.ends(at % layout.slots());
  std::array ray{layout.position(ends.from), layout.position(ends.to)};
  const std::vector<double>& heights = layout.geometry().slice_z;
  if (!heights.empty()) ray[0].z = ray[1].z = heights[at / layout.slots()];
  if (layout.map_dimensions() == 2) ray[0].z = ray[1].z = 0;
  return ray;
}

Point amid_rays(const Layout& layout) {
  Box middles;
  for (const Index at : spread_indices(layout.slots() * layout.slices(), 65536)) {
    const auto [from, to] = ray_in_phantom(layout, at);
    middles.include(0.5 * (from + to));
  }
  return {layout.box().middle().x, layout.box().middle().y, middles.middle().z};
}

Phantom build_phantom(const Simulation& simulation, const Layout& layout) {
  const PhantomSettings& settings = simulation.phantom;
  std::vector<Ellipsoid> bodies =
      named_phantom(settings.kind, settings.center.value_or(amid_rays(layout)),
                    settings.radius.value_or(0.27 * layout.box().longest()));
  bodies.insert(bodies.end(), settings.ellipsoids.begin(), settings.ellipsoids.end());
  int highest = first_scored_label - 1;
  for (const Ellipsoid& body : bodies) highest = std::max(highest, body.label);
  for (Ellipsoid& body : bodies) body.label = body.label < 0 ? ++highest : body.label;
  return {std::move(bodies), simulation.medium_speed};
}

/// A grid a little larger than the phantom, in the planes that a flat array scans.
Axes truth_axes(const Box& bounds, std::optional<double> spacing, const Layout& layout) {
  const bool flat = layout.dimensions() == 2;
  const double longest = flat ? std::max(bounds.lengths().x, bounds.lengths().y) : bounds.longest();
  const double step = spacing.value_or(longest / (flat ? 400 : 128));
  const std::array<int, 2> in_plane = layout.plane_axes();
  Grid grid{.dimensions = layout.dimensions(), .spacing = {step, step, step}};
  double voxels = double(layout.slices());
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const int world = flat ? in_plane[axis] : axis;
    const double count = std::ceil((bounds.lengths()[world] + 0.08 * longest) / step);
    require_memory(10 * (voxels *= count), "the truth", "raise phantom.spacing");
    grid.size.at(axis) = int(count);
    grid.center.at(axis) = bounds.middle()[world];
  }
  return layout.axes(grid);
}

Readings record(const Simulation& simulation, const Phantom& phantom, const Layout& layout,
                const Observer& observer = {}) {
  const Noise& noise = simulation.noise;
  require_memory(8 * double(layout.slots()) * double(layout.slices()), "the scan",
                 "use fewer elements, poses or slices");
  const Index count = layout.slots() * layout.slices();
  Readings readings{.tof = large_vector<float>(count, NAN),
                    .loss = large_vector<float>(phantom.attenuates() ? count : 0, NAN),
                    .loss_frequency = simulation.frequency};
  RefractedIntegrals bent;
  if (simulation.bent) {
    bent =
        refracted_integrals(phantom, layout, simulation.medium_speed, *simulation.bent, observer);
  }
#pragma omp parallel for schedule(dynamic, 4096)
  for (Index at = 0; at < count; ++at) {
    const double length = layout.length(at % layout.slots());
    if (length == 0) continue;
    const auto [from, to] = ray_in_phantom(layout, at);
    const auto [delay, loss] = simulation.bent ? Phantom::Integrals{bent.delay[at], bent.loss[at]}
                                               : phantom.integrate(from, to);
    Random random(noise.seed, at);
    const auto [time_error, loss_error] = random.normal_pair();
    double time = length / simulation.medium_speed + delay + noise.time * time_error;
    if (random.uniform() <= noise.outliers) {
      constexpr std::array cycles{-1, 1, 2};
      time += cycles[int(std::ceil(3 * random.uniform())) - 1] / simulation.frequency;
    }
    readings.tof[at] = float(time);
    if (readings.loss.empty()) continue;
    readings.loss[at] = float(loss * simulation.frequency / 1e6 + noise.loss * loss_error);
  }
  return readings;
}

/// The scan keeps the array's nominal positions, and signals in place of its readings.
void record_with_scanner(const Simulation& simulation, const Scanner& scanner,
                         const Phantom& phantom, Scan& scan, const Observer& observer) {
  const std::uint64_t seed = simulation.noise.seed;
  const Layout built(displaced(simulation.geometry, scanner.faults.displacement, seed));
  Simulation in_water = simulation;
  in_water.noise = {.time = simulation.noise.time, .seed = ~seed};
  in_water.bent.reset();
  if (scanner.water_shot_temperature)
    in_water.medium_speed = water_speed(*scanner.water_shot_temperature);
  scan.signals =
      record_signals(scanner, built.geometry(), record(simulation, phantom, built, observer),
                     record(in_water, {{}, in_water.medium_speed}, built), seed);
  scan.temperature = scanner.temperature;
  if (!scanner.water_shot) return;
  scan.reference_speed = in_water.medium_speed;
  scan.reference_temperature = scanner.water_shot_temperature;
}

}  // namespace

Scan simulate(const Simulation& simulation, const Observer& observer) {
  const Layout layout(simulation.geometry);
  const Phantom phantom = build_phantom(simulation, layout);
  Scan scan{.geometry = simulation.geometry, .reference_speed = simulation.medium_speed};
  if (const Box bounds = phantom.bounds(); bounds.longest() > 0) {
    scan.truth = phantom.sample(truth_axes(bounds, simulation.phantom.spacing, layout));
  }
  if (simulation.scanner) {
    record_with_scanner(simulation, *simulation.scanner, phantom, scan, observer);
  } else {
    scan.readings = record(simulation, phantom, layout, observer);
  }
  return scan;
}

}  // namespace recon
