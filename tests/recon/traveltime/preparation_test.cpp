#include "recon/pipeline.hpp"
#include "recon/simulation/simulate.hpp"
#include "tests/support/every.hpp"
#include "tests/support/files.hpp"
#include "tests/support/scans.hpp"

namespace recon::testing {
namespace {

using namespace ::testing;

Scan water_ring(int elements = 16) { return uniform_scan(ring_array(elements, 0.1)); }

std::string refusal_of(const Scan& scan, const Settings& settings = {}) {
  return refusal([&] { prepare(scan, settings); });
}

void scale(std::vector<float>& values, float factor) {
  for (float& value : values) value *= factor;
}

auto all_zero() { return Every(FloatNear(0, 1e-10F)); }

TEST(Preparation, DropsAndNamesASilentElement) {
  for (const float silence : {NAN, 0.0F}) {
    Scan scan = water_ring();
    for (int other = 0; other < 16; ++other) {
      scan.readings.tof[3 * 16 + other] = scan.readings.tof[other * 16 + 3] = silence;
    }
    Warnings warnings;
    const Problem problem = prepare(scan, {}, {.observer = warnings.observer});
    EXPECT_EQ(problem.measurements.rays.size(), 16 * 15 - 30);
    EXPECT_THAT(warnings.all, Contains(AllOf(HasSubstr("element 3 "), HasSubstr("30 pairs"))));
  }
}

TEST(Preparation, TakesATriggerDelayOffEveryTime) {
  const Scan exact = simulate({.geometry = ring_array(64, 0.1), .noise = {20e-9, 0, 0.02}});
  const std::vector<float> want = prepare(exact, {}).measurements.delay;
  for (const float offset : {-1e-6F, 3e-7F, 5e-6F}) {
    for (const bool stated : {true, false}) {
      Scan scan = exact;
      if (!stated) scan.reference_speed.reset();
      for (float& time : scan.readings.tof) time += offset;
      Warnings warnings;
      EXPECT_THAT(prepare(scan, {}, {.observer = warnings.observer}).measurements.delay,
                  Pointwise(FloatNear(1e-8F), want));
      EXPECT_THAT(warnings.all, ElementsAre(HasSubstr("offset is taken off")));
    }
  }
}

TEST(Preparation, TakesNoObjectThatFillsTheArrayForAnOffset) {
  for (const double gradient : {-0.1, -0.01, 0.01, 0.1}) {
    // The slowness changes as a parabola from the elements to the middle.
    Scan scan = water_ring(64);
    scan.reference_speed = 1500;
    for (float& time : scan.readings.tof)
      time *= float(1 + gradient * std::pow(time * 1500 / 0.2, 2));
    const Problem problem = prepare(scan, {});
    const double length = problem.measurements.rays.length(0);
    EXPECT_NEAR(problem.measurements.delay[0], gradient * std::pow(length / 0.2, 2) * length / 1500,
                1e-10);
  }
}

TEST(Preparation, NamesAnElementThatOnlyFailsToSend) {
  Scan scan = water_ring();
  std::fill_n(&scan.readings.tof[5 * 16], 16, 0.0F);
  const DeadElements dead = prepare(scan, {}).findings.dead;
  EXPECT_EQ(name_elements(dead, scan.geometry), "emitter 5");
  EXPECT_EQ(dead.pairs, 15);
}

TEST(Preparation, KeepsZeroDelaysAndTakesHalfAMatrixAsComplete) {
  Scan scan{.geometry = ring_array(16, 0.1), .reference_speed = 1500};
  for (int at = 0; at < 256; ++at) scan.readings.delay.push_back(at / 16 < at % 16 ? 0 : NAN);
  Warnings warnings;
  EXPECT_EQ(prepare(scan, {}, {.observer = warnings.observer}).measurements.rays.size(), 120);
  EXPECT_THAT(warnings.all, IsEmpty());
}

TEST(Preparation, DropsPlaceholdersAndKeepsRepeatsInFileOrder) {
  ScanGeometry geometry = ring_array(8, 0.1);
  geometry.pairs = {{0, 4}, {2, 2}, {0, 4}, {1, 5}, {1, 6}, {2, 6}, {3, 7}, {2, 7}, {3, 6}};
  Scan scan = uniform_scan(geometry);
  scan.readings.tof[1] = 1e-6F;
  scan.readings.tof[3] = INFINITY;
  scan.readings.tof[4] = -1;
  scan.readings.tof[5] = 9999;
  const Problem problem = prepare(scan, {});
  EXPECT_THAT(problem.measurements.origin, ElementsAre(0, 2, 6, 7, 8));
  EXPECT_EQ(problem.findings.impossible, 3);
}

TEST(Preparation, RefusesWrongUnitsAndNamesTheLikelyOne) {
  Scan one_ray{.geometry = {2, {{0, 0}}, {{0.2, 0}}}, .readings = {.tof = {133.3F}}};
  EXPECT_THAT(refusal_of(one_ray), AllOf(HasSubstr("0.0015 m/s"), HasSubstr("times in µs")));
  one_ray.reference_speed = 1500;
  EXPECT_THAT(refusal_of(one_ray), AllOf(HasSubstr("0.0015 m/s"), HasSubstr("times in µs")));

  Scan millimetres = water_ring();
  millimetres.geometry = ring_array(16, 100);
  EXPECT_THAT(refusal_of(millimetres), HasSubstr("With positions in mm it would be 1500"));
  millimetres.reference_speed = 1500;
  millimetres.readings = {.delay = std::vector(256, 3e-7F)};
  EXPECT_THAT(refusal_of(millimetres), HasSubstr("probably to mm"));

  Scan delays{.geometry = ring_array(16, 0.1), .readings = {.delay = std::vector(256, 0.3F)}};
  EXPECT_THAT(refusal_of(delays), HasSubstr("add /reference/sound_speed"));
  delays.reference_speed = 1500;
  EXPECT_THAT(refusal_of(delays), AllOf(HasSubstr("/delay"), HasSubstr("µs")));

  delays.readings.delay.assign(256, -3e-4F);
  EXPECT_THAT(refusal_of(delays), HasSubstr("in ms"));

  EXPECT_THAT(refusal_of(water_ring(), {.solver = {.bounds = std::array{1.3, 1.7}}}),
              HasSubstr("solver.bounds"));

  Scan sigma = water_ring();
  sigma.readings.sigma.assign(256, 20);
  EXPECT_THAT(refusal_of(sigma), AllOf(HasSubstr("/sigma"), HasSubstr("in ns")));

  Scan loss = water_ring();
  loss.readings.loss.assign(256, 1);
  loss.readings.loss_frequency = 2.5;
  EXPECT_THAT(refusal_of(loss), HasSubstr("not MHz"));
}

TEST(Preparation, RefusesAScanWithoutTimes) {
  Scan scan = water_ring();
  scale(scan.readings.tof, NAN);
  EXPECT_THAT(refusal_of(scan), HasSubstr("/tof holds no"));
  scan.reference_speed = 1500;
  EXPECT_THAT(refusal_of(scan), HasSubstr("/tof holds no"));
}

TEST(Preparation, FitsTheWaterEvenWhenMostRaysCrossTheObject) {
  Simulation simulation{.geometry = ring_array(96, 0.1),
                        .phantom = {.radius = 0.08, .spacing = 0.01},
                        .noise = {.time = 20e-9, .outliers = 0.02},
                        .medium_speed = 1484};
  simulation.geometry.pairs = facing_pairs(simulation.geometry, 4.7);
  Scan scan = simulate(simulation);
  scan.reference_speed.reset();
  EXPECT_NEAR(prepare(scan, {}).measurements.reference_speed, 1484, 0.1);
}

TEST(Preparation, WaterSpeedAgreesWithDelGrossoAndMader) {
  EXPECT_NEAR(water_speed(20), 1482.34, 0.06);
  EXPECT_NEAR(water_speed(30), 1509.13, 0.06);
}

TEST(Preparation, TheWaterShotCancelsChannelDelaysAndDriftIsCorrected) {
  Scan scan = uniform_scan(ring_array(16, 0.1), water_speed(30.5));
  scan.readings.reference_tof = uniform_scan(scan.geometry, water_speed(30)).readings.tof;
  for (int at = 0; at < 256; ++at) {
    scan.readings.tof[at] += float(at % 16) * 1e-7F;
    scan.readings.reference_tof[at] += float(at % 16) * 1e-7F;
  }
  scan.temperature = 30.5;
  scan.reference_temperature = 30;
  const Measurements measurements = prepare(scan, {}).measurements;
  EXPECT_DOUBLE_EQ(measurements.reference_speed, water_speed(30.5));
  EXPECT_THAT(measurements.delay, all_zero());
  scan.temperature = 303.65;
  EXPECT_THAT(refusal_of(scan), HasSubstr("/temperature"));
}

TEST(Preparation, DelayComesBeforeTof) {
  Scan scan = water_ring();
  scan.readings.delay.assign(256, 1e-7F);
  scan.reference_speed = 1500;
  EXPECT_THAT(prepare(scan, {}).measurements.delay, Every(1e-7F));
}

TEST(Preparation, RepairsSigmaAndScalesLoss) {
  Scan scan = water_ring();
  Readings& readings = scan.readings;
  readings.sigma.assign(256, 2e-8F);
  readings.sigma[1] = 0;
  readings.sigma[2] = NAN;
  readings.sigma[3] = INFINITY;
  readings.loss.assign(256, 4);
  readings.loss[2] = INFINITY;
  readings.loss_frequency = 2e6;
  Warnings warnings;
  const Measurements measurements = prepare(scan, {}, {.observer = warnings.observer}).measurements;
  EXPECT_THAT(measurements.sigma, AllOf(SizeIs(239), Every(2e-8F)));
  EXPECT_EQ(measurements.loss[0], 2);
  EXPECT_THAT(measurements.loss[1], IsNan());
  EXPECT_THAT(warnings.all, ElementsAre(HasSubstr("for 2 times")));
}

TEST(Preparation, SortsSlicesAndSharesTheirRays) {
  ScanGeometry geometry = ring_array(4, 0.1);
  geometry.slice_z = {0.02, 0.01};
  Scan scan = uniform_scan(geometry);
  scan.reference_speed = 1500;
  scan.readings.tof[1] = NAN;
  scan.readings.tof[16 + 1] += 1e-6F;
  const Problem problem = prepare(scan, {});
  ASSERT_THAT(problem.measurements.delay, SizeIs(24));
  EXPECT_NEAR(problem.measurements.delay[0], 1e-6, 1e-10);
  EXPECT_THAT(problem.measurements.delay[12], IsNan());
  EXPECT_THAT(problem.layout.axes(problem.grid).centres[2], ElementsAre(0.01, 0.02));
}

TEST(Preparation, PosesMoveTheArray) {
  ScanGeometry geometry{2, {{0.1, 0}}, {{-0.1, 0}}};
  geometry.poses = screw_poses(2, std::numbers::pi / 2, 0.03);
  const RaySet rays = prepare(uniform_scan(geometry), {}).measurements.rays;
  EXPECT_EQ(rays.dimensions, 3);
  EXPECT_LT(norm(rays.from(1) - Point{0, 0.1, 0.03}), 1e-12);
  geometry.poses = screw_poses(2, 1, 0);
  EXPECT_EQ(prepare(uniform_scan(geometry), {}).grid.dimensions, 2);
}

TEST(Preparation, SolvesAPlaneOfPositionsIn2DAndKeepsItsPlace) {
  ScanGeometry geometry = boreholes(8, 5, 10);
  geometry.dimensions = 3;
  for (auto* points : {&geometry.emitters, &geometry.receivers}) {
    for (Point& point : *points) point = {point.x, 7, -point.y};
  }
  const Problem problem = prepare(uniform_scan(geometry), {});
  const Axes axes = problem.layout.axes(problem.grid);
  EXPECT_EQ(problem.grid.dimensions, 2);
  EXPECT_THAT(axes.centres[1], ElementsAre(7));
  EXPECT_THAT(axes.centres[2], Every(AllOf(Ge(-10), Le(0))));
  EXPECT_EQ(prepare(uniform_scan(geometry), {.grid = {.dimensions = 3}}).grid.dimensions, 3);
  EXPECT_THAT(refusal_of(water_ring(), {.grid = {.dimensions = 3}}), HasSubstr("give 2 numbers"));
}

TEST(Preparation, WarnsOfRaysThatNeverCross) {
  const auto warnings_for = [](const ScanGeometry& geometry) {
    Warnings warnings;
    prepare(uniform_scan(geometry), {}, {.observer = warnings.observer});
    return warnings.all;
  };
  ScanGeometry parallel = boreholes(32, 0.2, 0.2);
  EXPECT_THAT(warnings_for(parallel), IsEmpty());
  EXPECT_THAT(warnings_for(bowl_array(40, 60, 0.1)), IsEmpty());
  for (int i = 0; i < 32; ++i) parallel.pairs.push_back({i, i});
  EXPECT_THAT(warnings_for(parallel), ElementsAre(HasSubstr("poor coverage")));
  ScanGeometry fan = ring_array(64, 0.1);
  fan.emitters.resize(1);
  EXPECT_THAT(warnings_for(fan), ElementsAre(HasSubstr("poor coverage")));
}

TEST(Preparation, RefusesAGridThatCannotBeMeant) {
  EXPECT_THAT(refusal_of(water_ring(), {.grid = {.spacing = Point{1, 1, 1}}}), HasSubstr("`1 mm`"));
  const GridSettings aside{Point{1e-3, 1e-3, 1}, Extent{8, 8, 1}, Point{10, 10}};
  EXPECT_THAT(refusal_of(water_ring(), {.grid = aside}), HasSubstr("no ray crosses"));
}

}  // namespace
}  // namespace recon::testing
