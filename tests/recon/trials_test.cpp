// Does a run on defaults do harm? Random scans of many kinds, each held against a run that is told
// more. The rays are straight and exact, so the model is never at fault.

#include <gmock/gmock.h>

#include "recon/simulation/simulate.hpp"
#include "tests/support/files.hpp"
#include "tests/support/scans.hpp"
#include "tests/support/trial.hpp"

namespace recon::testing {
namespace {

using namespace ::testing;

class Trials : public TestWithParam<unsigned> {
 protected:
  double between(double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  }

  /// Fat around gland.
  std::vector<NestedDisc> layered(double radius) {
    return {{{}, radius, between(1440, 1480), 0.4},
            {{}, radius * between(0.7, 0.93), between(1490, 1540), 0.7}};
  }

  std::vector<NestedDisc> with_lesion(double radius) {
    const Point centre{radius * between(-0.1, 0.1), radius * between(-0.1, 0.1)};
    return {{centre, radius, between(1460, 1550), 0.5},
            {centre + Point{0.3 * radius}, 0.15 * radius, 1580, 1}};
  }

  /// Every other seed states no speed.
  static Scan perhaps_unstated(Scan scan) {
    if (GetParam() % 2 == 0) scan.reference_speed.reset();
    return scan;
  }

  static void expect_no_harm(const Trial& trial, const Scan& scan, const NestedDisc& scored,
                             const Settings& settings = {}) {
    const double yardstick = trial.error(solved(trial.told()).maps, scored.centre, scored.radius);
    EXPECT_LT(trial.error(solved(scan, settings).maps, scored.centre, scored.radius),
              1.25 * yardstick + 1);
  }

  static void expect_near_best_weight(const Trial& trial, const Scan& scan, double radius,
                                      std::initializer_list<double> weights) {
    const double chosen = trial.error(solved(scan).maps, {}, radius);
    for (const double weight : weights)
      EXPECT_LT(
          chosen,
          1.25 * trial.error(solved(scan, {.solver = {.weight = weight}}).maps, {}, radius) + 1)
          << weight;
  }

  std::mt19937 random{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Seeds, Trials, Values(1, 2));

TEST_P(Trials, ABreastThatFillsTheRingIsNoOffset) {
  const Trial trial{fan_ring(48, 0.11, between(180, 270)), layered(between(0.085, 0.107))};
  expect_no_harm(trial, perhaps_unstated(trial.times()), trial.discs[0]);
}

TEST_P(Trials, RealDelaysComeOff) {
  std::vector<double> own(96);
  for (double& delay : own) delay = std::normal_distribution(0.0, 100e-9)(random);
  const Trial trial{fan_ring(48, 0.11, 270), with_lesion(between(0.04, 0.06)), 20e-9,
                    [own, trigger = between(-3e-6, 3e-6)](Pair pair) {
                      return trigger + own[pair.emitter] + own[48 + pair.receiver];
                    }};
  expect_no_harm(trial, trial.times(), trial.discs[0]);
}

TEST_P(Trials, TracesOfALargeBreastNeedNoWaterShot) {
  const Trial trial{fan_ring(48, 0.075, 270), layered(between(0.05, 0.06))};
  expect_no_harm(trial, perhaps_unstated(trial.traces(false)), trial.discs[0]);
}

TEST_P(Trials, ANarrowFanAsksForTimeZeroAndThenWorks) {
  Trial trial{fan_ring(64, 0.075, between(60, 120)), with_lesion(0.045)};
  trial.discs[0].speed = GetParam() == 1 ? 1470 : 1530;
  const Scan scan = trial.traces(false);
  EXPECT_THAT(refusal([&] { solved(scan); }), HasSubstr("set picking.time_zero"));
  // The envelope is at a twentieth 2.45 standard deviations before its peak.
  expect_no_harm(trial, scan, trial.discs[0], {.picking = {.time_zero = 4e-6 - 2.45 * 0.7e-6}});
}

TEST_P(Trials, OnePairThatShiftsAndTurnsFindsTimeZero) {
  Trial trial{{}, with_lesion(between(0.03, 0.045))};
  for (int i = 0; i < 24 * 30; ++i) {
    const Pose turn = Pose::turn(2, std::numbers::pi * (i % 24) / 24);
    const int step = i / 24;
    trial.geometry.emitters.push_back(turn({-0.08, 0.12 * step / 29 - 0.06}));
    trial.geometry.receivers.push_back(turn({0.08, 0.12 * step / 29 - 0.06}));
    trial.geometry.pairs.push_back({i, i});
  }
  expect_no_harm(trial, trial.traces(false), trial.discs[0]);
}

TEST_P(Trials, SkinOnTheRingIsNoChangeOfTriggerOrGain) {
  const Trial trial{fan_ring(48, 0.075, 270),
                    {{{}, 0.0749, between(1570, 1640), 2},
                     {{}, between(0.071, 0.0734), between(1470, 1550), 0.5}}};
  const Calibration found = prepare(trial.traces(true), {}).calibration;
  EXPECT_EQ(found.trigger_shift, 0);
  EXPECT_EQ(found.gain_shift, 0);
}

TEST_P(Trials, ASmallLesionIsNoSkippedCycle) {
  Trial trial{fan_ring(48, 0.05, 270),
              {{{}, 0.035, 1470},
               {{between(-0.015, 0.015), between(-0.015, 0.015)}, 0.0024, between(1640, 1750)}}};
  for (Point& point : trial.geometry.receivers) point = Pose::turn(2, std::numbers::pi / 48)(point);
  expect_no_harm(trial, trial.traces(true, 2.5e6), {trial.discs[1].centre, 0.002});
}

TEST_P(Trials, ASmallAbsorberInAClearPhantomKeepsItsLosses) {
  Simulation simulation{
      .geometry = fan_ring(48, 0.05, 270),
      .phantom =
          {.kind = "none",
           .ellipsoids = {{{between(-0.01, 0.01)}, {0.004, 0.004, 0.004}, {}, 1560, between(1, 3)}},
           .spacing = 0.004},
      .frequency = 1e6};
  const float most = std::ranges::max(simulate(simulation).readings.loss);
  simulation.scanner = Scanner{};
  Scan scan = simulate(simulation);
  pick(scan);
  EXPECT_NEAR(std::ranges::max(scan.readings.loss), most, 0.1 * most);
}

TEST_P(Trials, AWrongSpeedOfWaterIsRefusedAndResizesNothing) {
  const Trial trial{fan_ring(32, 0.075, 270), with_lesion(0.03)};
  Scan scan = trial.times();
  scan.readings.reference_tof = Trial{trial.geometry}.times().readings.tof;
  scan.reference_speed = GetParam() == 1 ? 1482 : 1540;
  EXPECT_THAT(refusal([&] { solved(scan); }),
              AllOf(HasSubstr("shows 1500"), HasSubstr("/reference/sound_speed")));
  scan.reference_speed = 1503;
  EXPECT_THAT(prepare(scan, {}).calibration.emitters, IsEmpty());
}

TEST_P(Trials, AZoomedGridIsCutFromTheWholeSolve) {
  const Scan scan = Trial{fan_ring(48, 0.11, 270), with_lesion(0.06)}.told();
  const auto on = [&](int size) {
    return solved(scan, {.grid = {Point{2e-3, 2e-3, 1}, Extent{size, size, 1}, Point{}}}).maps;
  };
  const Maps zoomed = on(20);
  const Maps whole = on(110);
  ASSERT_THAT(zoomed["sound_speed"], SizeIs(400));
  EXPECT_THAT(zoomed["sound_speed"],
              Pointwise(FloatNear(0.05F), resample(whole["sound_speed"], whole.axes, zoomed.axes)));
}

TEST_P(Trials, FineAnatomyIsNotBlurred) {
  Trial trial{fan_ring(80, 0.11, 270), {{{}, between(0.05, 0.07), between(1560, 1650)}}, 5e-9};
  for (const double speed : {1465, 1530, 1465, 1530, 1465, 1530}) {
    const NestedDisc outer = trial.discs.back();
    const double step = between(0.003, 0.008);
    trial.discs.push_back(
        {outer.centre + Point{between(-0.4, 0.4) * step, between(-0.4, 0.4) * step},
         outer.radius - step, speed});
  }
  expect_near_best_weight(trial, trial.told(), trial.discs[0].radius, {0.03, 0.3});
}

TEST_P(Trials, FewNoisyRaysAreNotFittedBelowTheirSigma) {
  Trial trial{
      boreholes(10, 0.2, 0.22),
      {{{between(-0.02, 0.02), between(-0.02, 0.02)}, between(0.03, 0.05), between(1550, 1650)}},
      between(1e-6, 2e-6)};
  for (auto* points : {&trial.geometry.emitters, &trial.geometry.receivers}) {
    for (Point& point : *points) point = point - Point{0.1, 0.11};
  }
  Scan scan = trial.times();
  scan.readings.sigma.assign(100, float(trial.noise));
  EXPECT_THAT(solved(scan).misfit.chi_squared, AllOf(Gt(0.5), Lt(2)));
  expect_near_best_weight(trial, scan, 0.1, {0.3, 3});
}

}  // namespace
}  // namespace recon::testing
