// Small scans on which a plausible default gives a wrong map.

#include <gmock/gmock.h>

#include "io/files/scan_file.hpp"
#include "recon/simulation/simulate.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/every.hpp"
#include "tests/support/files.hpp"
#include "tests/support/scans.hpp"
#include "tests/support/trial.hpp"

namespace recon::testing {
namespace {

using namespace ::testing;

RECON_DEVICE_SUITE(HardScans);

auto all_within(double low, double high) { return Every(AllOf(Gt(low), Lt(high))); }

TEST(HardScan, TwoEarlyChannelsAmongTenAreNamed) {
  for (const bool stated : {true, false}) {
    Scan scan = uniform_scan(boreholes(5, 20, 20), 2000);
    if (stated) scan.reference_speed = 2000;
    for (int k = 0; k < 5; ++k)
      scan.readings.tof[5 * 1 + k] -= 4e-3F, scan.readings.tof[5 * k + 3] -= 2e-3F;
    Warnings warnings;
    EXPECT_THAT(solved(scan, {}, warnings.observer).maps["sound_speed"], all_within(1998, 2002));
    EXPECT_THAT(warnings.all, Contains(AllOf(HasSubstr("emitter 1 (-0.004 s)"),
                                             HasSubstr("receiver 3 (-0.002 s)"))));
  }
}

TEST(HardScan, AMisplacedElementIsNamedAndLeftOut) {
  Scan scan = Trial{fan_ring(24, 0.11, 360), {{{}, 0.06, 1540}}}.times();
  scan.geometry.emitters[7] = scan.geometry.receivers[7] = 10.0 * scan.geometry.emitters[7];
  Warnings warnings;
  const Result result = solved(scan, {}, warnings.observer);
  EXPECT_THAT(warnings.all, ElementsAre(HasSubstr("misplaced element 7 ")));
  EXPECT_THAT(result.maps["sound_speed"], all_within(1485, 1560));
  EXPECT_LT(result.problem.grid.lengths().x + result.problem.grid.lengths().y, 0.46);
}

TEST_P(HardScans, AnAirPocketDrawsNothingFast) {
  for (const double radius : {0.003, 0.007, 0.014}) {
    const Scan scan =
        Trial{fan_ring(64, 0.11, 360), {{{}, 0.06, 1540}, {{0.01, -0.02}, radius, 343}}}.times();
    const std::vector speeds = solved(scan, {.device = to_string(GetParam())}).maps["sound_speed"];
    EXPECT_THAT(speeds, all_within(250, 1580)) << radius;
    EXPECT_LT(std::ranges::min(speeds), 800) << radius;
  }
}

TEST(HardScan, BentRaysAreNoWorseThanStraightOnesOnPicksThroughBone) {
  RECON_REQUIRE_DATA(path, "limb-picks.h5");
  Scan scan = read_scan(path);
  scan.readings.loss.clear();
  const auto error = [&](const char* model) {
    return solved(scan, {.rays = {model}}).metrics.value_or(Metrics{}).at(0).rmse;
  };
  EXPECT_LE(error("bent"), error("joseph"));
}

TEST_P(HardScans, BentPathsHaveRoomToDiveBelowTheElements) {
  // In c = 1000 + 10 · depth, paths are arcs, and a time is acosh(1 + g²d² / 2c₁c₂) / g.
  Scan scan{.geometry = boreholes(21, 200, 200)};
  for (const Point from : scan.geometry.emitters) {
    for (const Point to : scan.geometry.receivers)
      scan.readings.tof.push_back(
          float(std::acosh(1 + 50 * dot(to - from, to - from) /
                                   ((1000 + 10 * from.y) * (1000 + 10 * to.y))) /
                10));
  }
  const Maps maps = solved(scan, {.device = to_string(GetParam()), .rays = {"bent"}}).maps;
  const auto& [x, y, z] = maps.axes.centres;

  double squares = 0;
  int count = 0;
  for (std::size_t at = 0; const float speed : maps["sound_speed"]) {
    const double depth = y[at++ / x.size()];
    // The paths dive, so none of them runs along the surface.
    if (depth > 10 && depth < 200) squares += std::pow(speed / (1000 + 10 * depth) - 1, 2), ++count;
  }
  EXPECT_LT(std::sqrt(squares / count), 0.025);
}

TEST(HardScan, ARayThatClipsACornerHardlyMovesSart) {
  Scan scan = Trial{fan_ring(32, 0.1, 360), {{{}, 0.05, 1540}}, 0}.told();
  const Settings settings{.grid = {Point{5e-3, 5e-3, 1}, Extent{40, 40, 1}, Point{}},
                          .solver = {"sart"}};
  const std::vector before = solved(scan, settings).maps["sound_speed"];
  scan.geometry.emitters.push_back({0.099, 0.101 - 1e-6});
  scan.geometry.receivers.push_back({0.101 - 1e-6, 0.099});
  scan.geometry.pairs.push_back({32, 32});
  scan.readings.delay.push_back(20e-9F);
  EXPECT_THAT(solved(scan, settings).maps["sound_speed"], Pointwise(FloatNear(1), before));
}

TEST(HardScan, ElementsOnOneSurfaceAreRefused) {
  ScanGeometry line;
  for (int i = 0; i < 40; ++i) line.receivers.push_back({double(i), std::sin(0.2 * i)});
  for (int i = 0; i < 40; i += 4) line.emitters.push_back({i + 0.5, std::sin(0.2 * i)});
  EXPECT_THAT(refusal([&] { solved(uniform_scan(line)); }), HasSubstr("no ray crosses anything"));
  EXPECT_NO_THROW(prepare(uniform_scan(boreholes(100, 3, 50)), {}));
}

TEST(HardScan, AWrongSamplingRateIsRefusedWithTheRightOne) {
  const ScanGeometry ring = ring_array(24, 0.04);
  const auto pulse = [=](Index at, double time) {
    return burst(0.8 * time - 4e-6 - ring.length(at) / 1500, 1e6);
  };
  EXPECT_THAT(
      refusal([&] {
        solved(formula_scan(ring, {320, 4e6}, pulse, pulse));
      }),
      AllOf(HasSubstr("1200 m/s"), HasSubstr("1500 m/s"), HasSubstr("`sampling_rate` of 5e+06")));
}

TEST(HardScan, AMediumThatCannotBeWaterNeedsItsSpeedStated) {
  const ScanGeometry ring = ring_array(24, 0.04);
  const auto pulse = [=](Index at, double time) {
    return burst(time - 4e-6 - ring.length(at) / 1700, 1e6);
  };
  Scan scan = formula_scan(ring, {320, 4e6}, pulse, {});
  scan.reference_speed = 1700;
  EXPECT_NO_THROW(prepare(scan, {}));
  scan.reference_speed.reset();
  EXPECT_THAT(refusal([&] { prepare(scan, {}); }), HasSubstr("time zero is unknown"));
}

TEST(HardScan, TimeZeroGivenBackGivesTheSameMap) {
  Trial trial{fan_ring(32, 0.075, 270), {{{}, 0.04, 1530}}};
  trial.late = [](Pair) { return 2e-6; };
  for (const Scan& scan : {trial.times(), trial.traces(false)}) {
    const Result fitted = solved(scan);
    const double time_zero = fitted.problem.calibration.delays.constant;
    EXPECT_GT(time_zero, 1.9e-6);
    EXPECT_THAT(solved(scan, {.picking = {.time_zero = time_zero}}).maps["sound_speed"],
                Pointwise(FloatNear(0.05F), fitted.maps["sound_speed"]));
  }
}

/// The times are those of a ring that is built with errors of 0.3 mm.
Scan displaced_ring(unsigned seed) {
  const ScanGeometry nominal = fan_ring(48, 0.1, 270);
  const ScanGeometry built = displaced(nominal, 0.3e-3, seed);
  Scan scan = Trial{built, {{{}, 0.05, 1540}}, 5e-9}.times();
  scan.readings.reference_tof = Trial{built, {}, 5e-9}.times().readings.tof;
  scan.geometry = nominal;
  return scan;
}

TEST(HardScan, TheMatrixHasTheCorrectedRays) {
  const Scan scan = displaced_ring(1);
  const Problem problem = prepare(scan, {});
  ASSERT_FALSE(problem.calibration.emitters.empty());
  EXPECT_EQ(scan_matrix(scan, {.device = "cpu"}).csr.data,
            system_matrix(cpu, problem.measurements.rays, problem.grid, "joseph").data);
}

TEST(HardScan, ScansFromOneScannerShareOneGrid) {
  const Problem first = prepare(displaced_ring(0), {});
  for (int seed = 1; seed < 6; ++seed) {
    Scan scan = displaced_ring(seed);
    for (std::size_t at = 0; at < scan.readings.tof.size(); ++at) {
      const auto [emitter, receiver] = scan.geometry.pairs[at];
      if (emitter < seed || receiver < seed) scan.readings.tof[at] = NAN;
    }
    const Problem problem = prepare(scan, {});
    EXPECT_EQ(problem.layout.axes(problem.grid).centres, first.layout.axes(first.grid).centres)
        << seed;
  }
}

TEST(HardScan, TheShareOfAPhantomThatNoRayReachesIsReported) {
  ScanGeometry rows = ring_array(16, 0.1);
  rows.dimensions = 3;
  for (int i = 0; i < 16; ++i) rows.emitters.push_back(rows.emitters[i] + Point{0, 0, 0.04});
  rows.receivers = rows.emitters;
  const Ellipsoid body{{0, 0, 0.02}, {0.04, 0.04, 0.06}, {}, 1540};
  const Result result = solved(simulate(
      {.geometry = rows, .phantom = {.kind = "none", .ellipsoids = {body}, .spacing = 3e-3}}));
  // The middle third of an ellipsoid's height holds 13/27 of it.
  EXPECT_NEAR(result.metrics.value_or(Metrics{}).at(0).unreached, 14.0 / 27, 0.1);
}

TEST(HardScan, EveryCorrectionCanBeTurnedOff) {
  Trial trial{fan_ring(32, 0.1, 270), {{{}, 0.04, 1530}}};
  trial.late = [](Pair pair) { return pair.receiver == 5 ? 3e-6 : 1e-6; };
  const Calibration all = prepare(trial.times(), {}).calibration;
  EXPECT_NEAR(all.delays({0, 5}), 3e-6, 2e-8);
  EXPECT_EQ(prepare(trial.times(), {.picking = {.corrections = {.time_zero = false}}})
                .calibration.delays.constant,
            0);
  EXPECT_THAT(prepare(trial.times(), {.picking = {.corrections = {.delays = false}}})
                  .calibration.delays.receivers,
              IsEmpty());
  EXPECT_THAT(prepare(displaced_ring(1), {.picking = {.corrections = {.positions = false}}})
                  .calibration.emitters,
              IsEmpty());
  Scan larger = displaced_ring(1);
  larger.reference_speed = 1530;
  EXPECT_NEAR(norm(prepare(larger, {.picking = {.corrections = {.speed = false}}})
                       .calibration.emitters.at(0)),
              0.102, 0.001);
}

TEST_P(HardScans, MeasuredRadarTracesGiveTheMapOfTheirAuthorsPicks) {
  RECON_REQUIRE_DATA(traces, "radar/traces.h5");
  RECON_REQUIRE_DATA(picks, "radar/picks.csv");
  Settings settings{.device = to_string(GetParam()), .grid = {.spacing = Point{0.25, 0.25, 1}}};
  const std::vector theirs = solved(read_scan(picks), settings).maps["sound_speed"];
  EXPECT_THAT(refusal([&] { solved(read_scan(traces), settings); }),
              HasSubstr("picking.time_zero"));
  settings.picking.time_zero = 0;
  const std::vector ours = solved(read_scan(traces), settings).maps["sound_speed"];
  ASSERT_EQ(ours.size(), theirs.size());
  EXPECT_THAT(ours, all_within(3e7, 299'792'458));
  const auto covariance = [](const std::vector<float>& a, const std::vector<float>& b) {
    std::array<double, 3> sums{};
    for (std::size_t i = 0; i < a.size(); ++i)
      sums = {sums[0] + 1.0 / a[i], sums[1] + 1.0 / b[i], sums[2] + 1.0 / a[i] / b[i]};
    return sums[2] - sums[0] * sums[1] / double(a.size());
  };
  EXPECT_GT(
      covariance(ours, theirs) / std::sqrt(covariance(ours, ours) * covariance(theirs, theirs)),
      0.8);
}

TEST_P(HardScans, AWeakFirstArrivalIsPickedBeforeAStrongLaterOne) {
  const ScanGeometry holes = boreholes(16, 0.03, 0.03);
  const auto object = [=](Index at, double time) {
    const auto impulse = [](double cycles) {
      return cycles < 0 ? 0 : std::exp(-1.5 * cycles) * std::sin(2 * std::numbers::pi * cycles);
    };
    const double cycles = (time - holes.length(at) / 1500) * 1e6;
    return at % 4 == 0 ? 0.08 * impulse(cycles) + impulse(cycles - 1.8) : impulse(cycles);
  };
  Scan scan = formula_scan(holes, {800, 20e6}, object, {});
  EXPECT_EQ(pick(scan, {.time_zero = 0}, GetParam()).picks.picker, Picker::first_break);
  EXPECT_THAT(scan.readings.delay, all_within(-6e-8, 6e-8));
}

TEST(HardScan, SkipsInNoisyNarrowPulsesAreRepairedAgainstTheImage) {
  Simulation simulation{.geometry = fan_ring(48, 0.05, 270), .phantom = {.spacing = 4e-3}};
  const std::vector exact = simulate(simulation).readings.tof;
  simulation.scanner = Scanner{.bandwidth = 0.1, .noise = 330};
  const auto skips = [&](bool repair) {
    Scan scan = simulate(simulation);
    pick(scan, {.repair = repair});
    int count = 0;
    for (Index at = 0; at < std::ssize(exact); ++at)
      count += int(std::abs(scan.readings.delay[at] + scan.geometry.length(at) / 1500 - exact[at]) >
                   2e-7);
    return count;
  };
  const int before = skips(false);
  EXPECT_GT(before, 30);
  EXPECT_LT(skips(true), before / 4);
}

}  // namespace
}  // namespace recon::testing
