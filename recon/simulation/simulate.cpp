#include "recon/simulation/simulate.hpp"

#include "kernels/runtime/large_vector.hpp"
#include "recon/scan/reference_medium.hpp"
#include "recon/simulation/ray_pulses.hpp"
#include "recon/simulation/wave_scan.hpp"

namespace recon {
namespace {

Readings record(const Simulation& simulation, const Phantom& phantom, const Layout& layout,
                const Context& context) {
  require_memory(8 * double(layout.slots()) * double(layout.slices()), "the scan",
                 "use fewer elements, poses or slices");
  const Index count = layout.slots() * layout.slices();
  Readings readings{.tof = large_vector<float>(count, NAN),
                    .loss = large_vector<float>(phantom.attenuates() ? count : 0, NAN),
                    .loss_frequency = simulation.frequency};
  RefractedIntegrals bent;
  if (simulation.bent) {
    bent = refracted_integrals(phantom, layout, simulation.medium_speed, *simulation.bent,
                               context.reporting_once());
  }
#pragma omp parallel for schedule(dynamic, 4096)
  for (Index at = 0; at < count; ++at) {
    const double length = layout.length(at % layout.slots());
    if (length == 0) continue;
    const auto [from, to] = ray_in_phantom(layout, at);
    const auto [delay, loss] = simulation.bent ? Phantom::Integrals{bent.delay[at], bent.loss[at]}
                                               : phantom.integrate(from, to);
    const Noise::Errors errors = simulation.noise.draw(at, simulation.frequency);
    readings.tof[at] = float(length / simulation.medium_speed + delay + errors.time);
    if (readings.loss.empty()) continue;
    readings.loss[at] = float(loss * simulation.frequency / 1e6 + errors.loss);
  }
  return readings;
}

/// The scan keeps the array's nominal positions, and signals in place of its readings.
void record_with_scanner(const Simulation& simulation, const Scanner& scanner,
                         const Phantom& phantom, Scan& scan, const Context& context) {
  const std::uint64_t seed = simulation.noise.seed;
  const Layout built(displaced(simulation.geometry, scanner.faults.displacement, seed));
  const Channels channels = build_channels(scanner, built.geometry(), seed);
  Simulation in_water = simulation;
  in_water.noise = simulation.noise.of_water_shot();
  in_water.bent.reset();
  if (scanner.water_shot_temperature)
    in_water.medium_speed = water_speed(*scanner.water_shot_temperature);

  Recording recording;
  if (simulation.waves) {
    const WaveScan waves(simulation, scanner, phantom, in_water.medium_speed, built.geometry(),
                         channels, context);
    scan.snapshots = waves.snapshots();
    recording = waves.record();
  } else {
    recording =
        ray_pulses(scanner, built.geometry(), channels, record(simulation, phantom, built, context),
                   record(in_water, {{}, in_water.medium()}, built, context));
  }
  scan.signals = digitise(scanner, built.geometry(), channels, std::move(recording), seed);
  if (simulation.waves) scan.signals.excitation = simulation.waves->pulse;
  scan.temperature = scanner.temperature;
  if (!scanner.water_shot) return;
  scan.reference_speed = in_water.medium_speed;
  scan.reference_temperature = scanner.water_shot_temperature;
}

}  // namespace

Scan simulate(const Simulation& simulation, const Context& context) {
  const Layout layout(simulation.geometry);
  auto [phantom, truth] = place_phantom(simulation.phantom, simulation.medium(), layout,
                                        simulation.waves && simulation.waves->dimensions == 3,
                                        context.reporting_once().observer);
  Scan scan{.geometry = simulation.geometry,
            .reference_speed = simulation.medium_speed,
            .truth = std::move(truth)};
  if (simulation.scanner || simulation.waves) {
    record_with_scanner(simulation, simulation.scanner.value_or(Scanner{}), phantom, scan, context);
  } else {
    scan.readings = record(simulation, phantom, layout, context);
  }
  return scan;
}

}  // namespace recon
