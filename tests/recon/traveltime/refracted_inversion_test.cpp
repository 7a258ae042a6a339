#include "io/files/scan_file.hpp"
#include "io/hdf5/hdf5.hpp"
#include "recon/pipeline.hpp"
#include "recon/rays/ray_operator.hpp"
#include "recon/simulation/simulate.hpp"
#include "recon/traveltime/bent_ray_objective.hpp"
#include "recon/traveltime/inversion_plan.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/every.hpp"
#include "tests/support/files.hpp"
#include "tests/support/scans.hpp"

#include <numeric>

namespace recon::testing {
namespace {

using namespace ::testing;

RECON_DEVICE_SUITE(Refraction);

/// A fast, lossy ball, which straight rays draw too large.
Simulation lens(ScanGeometry geometry, double spacing) {
  const Ellipsoid ball{{0.004, -0.002}, {0.012, 0.012, 0.012}, {}, 1620, 0.5};
  return {.geometry = std::move(geometry),
          .phantom = {.kind = "none",
                      .ellipsoids = {{{}, {0.028, 0.028, 0.028}, {}, 1505}, ball},
                      .spacing = 1e-3},
          .frequency = 20e6,
          .bent = BentRaySettings{spacing}};
}

Settings settings_for(Device device, const char* model, double spacing) {
  return {.device = to_string(device),
          .grid = {.spacing = Point{spacing, spacing, spacing}},
          .rays = {.model = model}};
}

TEST_P(Refraction, TheGradientPredictsHowTheMisfitChanges) {
  const Device device = GetParam();
  const Settings settings = settings_for(device, bent_model, 2e-3);
  const Problem problem = prepare(simulate(lens(ring_array(24, 0.04), 2e-3)), settings);
  const Measurements& scan = problem.measurements;
  const Grid& grid = problem.grid;
  const InversionPlan plan =
      plan_inversion(scan, grid, settings.traveltime(), context_for(settings));
  const WeightedData delays(*ray_operator(device, scan.rays, grid, {}), scan.delay, {});
  BentRayObjective objective(scan, delays, grid, plan, {}, single_process());
  std::vector<float> image(grid.voxels());
  for (int at = 0; float& value : image)
    value = 1e-5F * (1 + std::sin(0.1F * float(at++ % grid.size.x)));
  const auto value_at = [&](float factor) {
    std::vector<float> scaled = image;
    for (float& value : scaled) value *= factor;
    return objective.value({device, scaled});
  };
  const double slope = (value_at(1.1F) - value_at(0.9F)) / 0.2;
  value_at(1);
  const std::vector<float> gradient = objective.gradient().to_host();
  EXPECT_NEAR(std::inner_product(image.begin(), image.end(), gradient.begin(), 0.0) / slope, 1,
              0.02);
}

Result run(const Scan& scan, const Settings& settings) {
  Stopwatch stopwatch;
  Warnings warnings;
  Result result = reconstruct(scan, settings, {}, stopwatch, warnings.observer);
  EXPECT_THAT(warnings.all, Not(Contains(HasSubstr("bent"))));
  return result;
}

TEST_P(Refraction, SimulatesFirstArrivals) {
  Simulation simulation = lens(ring_array(16, 0.04), 0.5e-3);
  const Readings bent = simulate(simulation, {to_string(GetParam())}).readings;
  simulation.bent.reset();
  const Readings straight = simulate(simulation).readings;
  double most_gained = 0;
  for (std::size_t i = 0; i < bent.tof.size(); ++i) {
    ASSERT_EQ(std::isnan(bent.tof[i]), std::isnan(straight.tof[i]));
    if (std::isnan(bent.tof[i])) continue;
    EXPECT_LT(bent.tof[i], straight.tof[i] + 30e-9) << "no way is faster than the first arrival's";
    most_gained = std::max<double>(most_gained, straight.tof[i] - bent.tof[i]);
  }
  EXPECT_GT(most_gained, 200e-9);
  EXPECT_NEAR(bent.loss[8], straight.loss[8], 0.05 * straight.loss[8]);
}

TEST_P(Refraction, BothModelsBeatStraightRays) {
  const Scan scan = simulate(lens(ring_array(48, 0.04), 0.75e-3));
  const Result straight = run(scan, settings_for(GetParam(), "joseph", 1.5e-3));
  // At a weak weight straight rays fit these delays too, with a wrong image.
  const auto misfit_of = [&](const char* model) {
    Settings settings = settings_for(GetParam(), model, 1.5e-3);
    settings.solver.weight = 0.1;
    return run(scan, settings).misfit.rms;
  };
  for (const char* model : {bent_model, fresnel_model}) {
    const Result result = run(scan, settings_for(GetParam(), model, 1.5e-3));
    EXPECT_LT(result.metrics->at(0).rmse, 0.7 * straight.metrics->at(0).rmse) << model;
    EXPECT_LT(result.metrics->at(1).rmse, straight.metrics->at(1).rmse) << model;
    EXPECT_LT(misfit_of(model), misfit_of("joseph")) << model;
    const std::vector<double>& misfit = result.inversion.slices[0].refracted_misfit;
    EXPECT_LT(misfit.back(), 0.5 * misfit.front()) << model;
    EXPECT_LE(misfit.back(), 1.01 * std::ranges::min(misfit)) << model;
  }
}

TEST_P(Refraction, BeatsStraightRaysInABowl) {
  Simulation simulation = lens(bowl_array(32, 96, 0.04), 2e-3);
  for (Ellipsoid& body : simulation.phantom.ellipsoids) {
    body.center.z = 0.7 * Layout(simulation.geometry).box().middle().z;
    body.radii = 0.7 * body.radii;
    body.attenuation = 0;
  }
  const Scan scan = simulate(simulation);
  Settings settings = settings_for(GetParam(), bent_model, 3e-3);
  settings.rays.steps = 2;
  EXPECT_LT(run(scan, settings).metrics->at(0).rmse,
            0.9 * run(scan, settings_for(GetParam(), "joseph", 3e-3)).metrics->at(0).rmse);
}

TEST_P(Refraction, GivesEachSliceItsOwnPaths) {
  Simulation simulation = lens(ring_array(24, 0.04), 2e-3);
  const Settings settings = settings_for(GetParam(), bent_model, 3e-3);
  const Maps alone = run(simulate(simulation), settings).maps;
  simulation.geometry.slice_z = {0.1, 0};
  const Maps stack = run(simulate(simulation), settings).maps;
  const std::size_t voxels = alone["sound_speed"].size();
  EXPECT_THAT(std::span(stack["sound_speed"]).first(voxels),
              Pointwise(FloatNear(0.01F), alone["sound_speed"]));
  EXPECT_THAT(std::span(stack["attenuation"]).first(voxels),
              Pointwise(FloatNear(1e-3F), alone["attenuation"]));
  EXPECT_THAT(std::vector(stack["sound_speed"].begin() + voxels, stack["sound_speed"].end()),
              Every(FloatNear(1500, 0.01F)));
}

TEST_P(Refraction, BatchesSourcesToStayInTheMemoryLimit) {
  Settings settings = settings_for(GetParam(), bent_model, 0.25e-3);
  settings.rays.storage = "on_the_fly";
  const Problem problem = prepare(uniform_scan(ring_array(64, 0.04)), settings);
  const auto plan = [&] {
    return plan_inversion(problem.measurements, problem.grid, settings.traveltime(),
                          context_for(settings));
  };
  const InversionPlan ample = plan();
  settings.memory_limit = ample.bytes - 1'000'000;
  EXPECT_LT(plan().field_bytes, ample.field_bytes);
  EXPECT_LE(plan().bytes, *settings.memory_limit);
  settings.memory_limit = 1'000'000;
  EXPECT_THAT(refusal(plan), HasSubstr("memory_limit is 1.0 MB"));
}

TEST_P(Refraction, FresnelKernelsResolveSimulatedWaves) {
  RECON_REQUIRE_DATA(path, "wave-ring.h5");
  const Settings settings = settings_for(GetParam(), fresnel_model, 1.25e-3);
  EXPECT_LT(run(read_scan(path), settings).metrics->at(0).rmse, 8.5);
}

TEST(RefractionProgram, SimulatesReconstructsAndRefuses) {
  const TempFolder folder;
  folder.write("s.yaml",
               "output: scan.h5\narray: {elements: 24}\nrays: {model: bent, spacing: 4 mm}\n"
               "phantom: {spacing: 4 mm, ellipsoids: [{radii: 40 mm, sound_speed: 1560}]}\n");
  folder.write("c.yaml", "input: scan.h5\noutput: result.h5\nrays: {model: bent, steps: 1}\n");
  ASSERT_EQ(run_recon(folder, "simulate --config s.yaml").status, 0);
  const Outcome outcome = run_recon(folder, "--config c.yaml");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("1 Gauss-Newton step, 0 rays failed"));
  EXPECT_THAT(
      hdf5::File::open(folder / "result.h5").dataset("/convergence/refracted_misfit").shape(),
      ElementsAre(2));

  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"--set rays.model=fresnel", "set rays.frequency"},
           {"--set rays.frequency=2.5", "with its unit"},
           {"--set rays.smoothing=3", "give its unit"},
           {"matrix --set output=matrix.h5", "depends on the image"}}) {
    const Outcome refused = run_recon(folder, arguments + " --config c.yaml");
    EXPECT_EQ(refused.status, 2) << arguments;
    EXPECT_THAT(refused.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace recon::testing
