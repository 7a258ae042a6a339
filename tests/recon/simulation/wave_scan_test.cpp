#include <gmock/gmock.h>

#include "recon/simulation/arrays.hpp"
#include "tests/recon/simulation/series_scans.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

namespace recon::testing {
namespace {

using std::numbers::pi;
using ::testing::HasSubstr;

RECON_DEVICE_SUITE(WaveScans);

TEST(ExactSeries, VanishWithoutContrastAndApproachBornsLimit) {
  const Point from{-0.5};
  const Point to{0.5};
  for (const int dimensions : {2, 3}) {
    EXPECT_LT(std::abs(Scatterer{dimensions, 1e-3, {}, {}}.scattered(1e6, from, to)), 1e-15);
    // Straight ahead, a weak scatterer is a source of its volume times the change in k².
    const double k = 2 * pi * 1e6 / 1500;
    const double volume = dimensions == 2 ? pi * 1e-6 : 4 * pi / 3 * 1e-9;
    const Complex born =
        volume * k * k * (std::pow(1500 / 1500.1, 2) - 1) * std::pow(green(dimensions, k, 0.5), 2);
    EXPECT_LT(
        std::abs(Scatterer{dimensions, 1e-3, {1500.1}, {}}.scattered(1e6, from, to) / born - 1.0),
        0.005);
  }
}

TEST_P(WaveScans, CylindersScatterAsTheSeriesSays) {
  const std::pair<Fluid, double> cases[] = {{{1560}, 0.01},
                                            {{1500, 0, 1100}, 0.02},
                                            {{1500, 2, 1000, 1}, 0.02},
                                            {{1565, 1.2, 1070, 1.3}, 0.01},
                                            {{1450, 1, 930, 2}, 0.01},
                                            {{1540, 1, 1000, 0}, 0.01},
                                            {{2800, 5, 1850}, 0.02},
                                            {{343, 0, 1.2}, 0.08}};
  for (const auto& [fluid, limit] : cases) {
    Simulation simulation = quiet_scan(half_circle(2, 0.008), {ball({}, 0.004, fluid)});
    simulation.waves = {.attenuation_power = fluid.power};
    EXPECT_LT(series_error(simulate(simulation, {to_string(GetParam())}), {2, 0.004, fluid, {}}),
              limit)
        << fluid.speed << " m/s, " << fluid.density << " kg/m³, power " << fluid.power;
  }
}

TEST_P(WaveScans, ASphereScattersAsTheSeriesSays) {
  const Fluid fluid{1620, 2, 1120, 1.3};
  Simulation simulation = quiet_scan(half_circle(3, 0.003), {ball({}, 0.002, fluid)});
  simulation.scanner = {.samples = 40, .noise = 0};
  simulation.waves = {.dimensions = 3, .attenuation_power = fluid.power};
  EXPECT_LT(series_error(simulate(simulation, {to_string(GetParam())}), {3, 0.002, fluid, {}}),
            0.01);
}

TEST_P(WaveScans, PosesMoveTheArrayAndSlicesCutThePhantom) {
  const Fluid fluid{1580, 1, 1060};
  const Point center{0.001, -0.0015};
  Simulation simulation = quiet_scan(half_circle(2, 0.008), {ball(center, 0.003, fluid)});
  simulation.geometry.poses = screw_poses(2, 2, 0);
  const Scan turned = simulate(simulation, {to_string(GetParam())});
  for (const Index pose : {0, 1})
    EXPECT_LT(series_error(turned, {2, 0.003, fluid, {}}, pose, center), 0.015) << pose;

  simulation.geometry.poses = {};
  simulation.geometry.slice_z = {0.0024, 0};
  const Scan stack = simulate(simulation, {to_string(GetParam())});
  EXPECT_LT(series_error(stack, {2, 0.0018, fluid, {}}, 0, center), 0.01);
  EXPECT_LT(series_error(stack, {2, 0.003, fluid, {}}, 1, center), 0.01);
}

TEST_P(WaveScans, AnUprightRingAndAMapOfVoxelsGiveTheSameCylinder) {
  const Fluid fluid{1580, 1, 1060};
  Simulation upright = quiet_scan(half_circle(2, 0.008), {ball({0, 0.03, 0}, 0.003, fluid)});
  upright.geometry.dimensions = 3;
  for (auto* role : {&upright.geometry.emitters, &upright.geometry.receivers}) {
    for (Point& point : *role) point = {point.x, 0.03, point.y};
  }
  EXPECT_LT(series_error(simulate(upright, {to_string(GetParam())}), {2, 0.003, fluid, {}}, 0,
                         {0, 0.03, 0}),
            0.01);

  Simulation voxels = quiet_scan(half_circle(2, 0.008), {ball({}, 0.003, fluid)});
  voxels.phantom.spacing = 2e-5;
  voxels.phantom = {.map = std::make_shared<Truth>(
                        place_phantom(voxels.phantom, {}, Layout(voxels.geometry), false, {})
                            .truth.value_or(Truth{})),
                    .map_is_placed = true};
  EXPECT_LT(series_error(simulate(voxels, {to_string(GetParam())}), {2, 0.003, fluid, {}}), 0.01);
}

TEST_P(WaveScans, FaultsActAsTheyDoOnThePulsesOfRays) {
  // In water, and over the same distance, waves are those pulses turned by the line source's 45°.
  Simulation simulation = quiet_scan(ring_array(4, 0.006), {});
  simulation.geometry.pairs = {{2, 0}, {0, 2}, {1, 3}, {3, 1}};
  simulation.noise.time = 30e-9;
  simulation.scanner = {
      .noise = 0, .faults = {.reversed = {1}, .gain = 0.3, .delay = 80e-9, .displacement = 2e-4}};
  const Scan waves = simulate(simulation, {to_string(GetParam())});
  simulation.waves.reset();
  const Scan rays = simulate(simulation);
  const auto line = [](const Trace& trace) {
    Complex sum;
    for (int t = 0; const double value : trace) sum += value * std::polar(1.0, -pi / 2 * t++);
    return sum;
  };
  for (const auto shot : {&Signals::object, &Signals::water}) {
    for (Index at = 0; at < 4; ++at) {
      const Complex ratio =
          line(trace_of(*(waves.signals.*shot), at)) / line(trace_of(*(rays.signals.*shot), at));
      EXPECT_NEAR(std::arg(ratio), -pi / 4, 0.01) << at;
      EXPECT_NEAR(std::abs(ratio), 1, 0.02) << at;
    }
  }
}

TEST_P(WaveScans, AGivenPulseIsSentAndStored) {
  Simulation simulation = quiet_scan({2, {{0, 0}}, {{0.01, 0}}}, {});
  simulation.scanner = {.sampling_rate = 8e6, .noise = 0};
  std::vector<double> chirp(96);
  for (int t = 0; t < 96; ++t)
    chirp[t] = std::pow(std::sin(pi * t / 96), 2) * std::sin(2 * pi * (0.06 + 0.0005 * t) * t);
  simulation.waves = {.pulse = chirp};
  const Scan scan = simulate(simulation, {to_string(GetParam())});
  EXPECT_EQ(scan.signals.excitation, chirp);
  const auto line = [](const Trace& trace, double hertz) {
    Complex sum;
    for (int t = 0; const double value : trace)
      sum += value * std::polar(1.0, -2 * pi * hertz * t++ / 8e6);
    return sum;
  };
  const auto gain = [&](double hertz) {
    return line(trace_of(*scan.signals.water, 0), hertz) / line(chirp, hertz) /
           green(2, 2 * pi * hertz / 1500, 0.01);
  };
  EXPECT_NEAR(std::arg(gain(0.85e6)), 0, 0.005);
  for (const double hertz : {0.7e6, 1e6})
    EXPECT_LT(std::abs(gain(hertz) / gain(0.85e6) - 1.0), 0.005);
}

TEST(WaveScan, RefusesWhatCannotWork) {
  const auto refusal_of = [](WaveSettings waves, std::optional<std::size_t> memory = {}) {
    Simulation simulation = quiet_scan(bowl_array(4, 4, 0.02), {});
    simulation.waves = std::move(waves);
    return refusal([&] { simulate(simulation, {"cpu", memory}); });
  };
  EXPECT_THAT(refusal_of({.spacing = 1e-3}), HasSubstr("use at most 0.3"));
  EXPECT_THAT(refusal_of({.spacing = 1e-7}), HasSubstr("cells a side"));
  EXPECT_THAT(refusal_of({.dimensions = 2}), HasSubstr("lie in no plane"));
  EXPECT_THAT(refusal_of({.element_width = 1}), HasSubstr("more than the whole array"));
  EXPECT_THAT(refusal_of({.snapshot_times = {20}}), HasSubstr("check its unit"));
  EXPECT_THAT(refusal_of({.snapshot_emitter = 4}), HasSubstr("the last is 3"));
  EXPECT_THAT(refusal_of({}, 1'000'000), HasSubstr("memory_limit is 1.0 MB"));
  EXPECT_THAT(refusal([] {
                simulate(quiet_scan(ring_array(2, 0.004), {ball({}, 0.001, {1500, 500})}));
              }),
              HasSubstr("leaves no wave"));
}

}  // namespace
}  // namespace recon::testing
