#include "recon/traveltime/inversion.hpp"

#include <gmock/gmock.h>
#include <omp.h>

#include <numeric>
#include <thread>

#include "recon/geometry/default_grid.hpp"
#include "recon/pipeline.hpp"
#include "recon/rays/straight_solver.hpp"
#include "recon/traveltime/quantities.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/discs.hpp"
#include "tests/support/every.hpp"

namespace recon::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

RECON_DEVICE_SUITE(Inversions);

constexpr double noise = 3e-4;  // 20 ns for the default discs

Settings on(Device device, int side = 40) {
  return {.device = to_string(device), .grid = {.size = Extent{side, side, 1}}};
}

Inversion run(const Measurements& scan, const Settings& settings, const Observer& observer = {}) {
  return invert(scan, choose_grid(scan.rays, settings.grid), settings.traveltime(),
                context_for(settings, observer));
}

double rms_difference(std::span<const float> a, std::span<const float> b, double b_scale = 1) {
  double squares = 0;
  for (std::size_t i = 0; i < a.size(); ++i) squares += std::pow(a[i] - b_scale * b[i], 2);
  return std::sqrt(squares / double(a.size()));
}

/// Water everywhere scores 20 m/s.
double error(const Inversion& result, const Discs& truth = {}) {
  std::vector<float> speeds;
  for (int y = 0; y < result.grid.size.y; ++y) {
    for (int x = 0; x < result.grid.size.x; ++x) {
      speeds.push_back(
          float(truth.speed({result.grid.coordinate(0, x), result.grid.coordinate(1, y)})));
    }
  }
  return rms_difference(result.sound_speed, speeds);
}

/// In m/s. LSQR's recurrence amplifies rounding, up to the size of its last steps.
double rounding(std::string_view method) { return method == "lsqr" ? 0.05 : 0.01; }

TEST_P(Inversions, EverySolverModelAndStorageFindsTheDiscs) {
  const Measurements scan = Discs{}.scan(64, noise);
  for (const std::string& method : solver_names()) {
    for (const char* model : {"bresenham", "siddon", "joseph"}) {
      Settings settings = on(GetParam());
      settings.solver.method = method;
      settings.rays = {model, "matrix"};
      const Inversion stored = run(scan, settings);
      settings.rays.storage = "on_the_fly";
      const Inversion unstored = run(scan, settings);
      EXPECT_LT(error(stored), model == std::string("bresenham") ? 9 : 6) << method << ' ' << model;
      EXPECT_LT(rms_difference(stored.sound_speed, unstored.sound_speed), rounding(method))
          << method;
    }
  }
}

TEST_P(Inversions, RepeatsItsBitsAndAgreesWithTheCpu) {
  const Measurements scan = Discs{}.scan(96, noise);
  const Inversion result = run(scan, on(GetParam(), 70));
  EXPECT_TRUE(run(scan, on(GetParam(), 70)).sound_speed == result.sound_speed);
  EXPECT_LT(rms_difference(run(scan, on(cpu, 70)).sound_speed, result.sound_speed), 0.1);
}

TEST_P(Inversions, ACoarseStartShortensTheWayToTheSameImage) {
  Measurements scan = Discs{}.scan(290, noise);
  const Grid grid = choose_grid(scan.rays, on(GetParam(), 65).grid);
  const StraightSolver solver(GetParam(), scan.rays, grid, {}, "tv");
  const WeightedData rows(solver.matrix(), scan.delay, {});
  const auto zero = Array<float>::zeros(GetParam(), grid.voxels());
  const Solution direct = solver.solve(rows.data, rows.weights, {.start = &zero});
  const Solution staged = solver.solve(rows.data, rows.weights, {});
  EXPECT_LT(staged.convergence.residual[4], 0.7 * direct.convergence.residual[4]);
  EXPECT_LT(rms_difference(staged.image.to_host(), direct.image.to_host()) * 1500 * 1500, 0.5);
}

TEST_P(Inversions, DoesNotDependOnUnits) {
  for (const std::string& method : solver_names()) {
    Settings settings = on(GetParam());
    settings.solver.method = method;
    const Inversion water = run(Discs{}.scan(64, noise), settings);
    for (const Discs other : {Discs{5, 1.4e8}, Discs{0.3, 400}}) {
      const Inversion scaled = run(other.scan(64, noise), settings);
      EXPECT_LT(rms_difference(water.sound_speed, scaled.sound_speed, 1500 / other.water),
                rounding(method))
          << method;
      EXPECT_NEAR(scaled.slices[0].convergence.weight, water.slices[0].convergence.weight,
                  0.02 * water.slices[0].convergence.weight);
    }
  }
}

TEST_P(Inversions, ChosenWeightHardlyDependsOnVoxelSize) {
  const Measurements scan = Discs{}.scan(64, 5 * noise);
  const double coarse = run(scan, on(GetParam(), 40)).slices[0].convergence.weight;
  EXPECT_NEAR(run(scan, on(GetParam(), 100)).slices[0].convergence.weight / coarse, 1, 0.2);
}

TEST_P(Inversions, AFewRaysSettleOnTheSameImageOnAnyGrid) {
  for (const int elements : {7, 12}) {
    const Measurements scan = Discs{}.scan(elements, noise);
    const Inversion coarse = run(scan, on(GetParam(), 50));
    const Inversion fine = run(scan, on(GetParam(), 200));
    EXPECT_TRUE(coarse.slices[0].convergence.converged && fine.slices[0].convergence.converged);
    EXPECT_NEAR(fine.slices[0].convergence.weight / coarse.slices[0].convergence.weight, 1, 0.2);
    EXPECT_NEAR(error(fine), error(coarse), 1);
    EXPECT_LT(error(fine), 18);
  }
}

TEST_P(Inversions, NoiseAloneSettlesOnWater) {
  Measurements scan = Discs{}.scan(96, noise);
  const Measurements exact = Discs{}.scan(96, 0);
  for (Index i = 0; i < scan.rays.size(); ++i) scan.delay[i] -= exact.delay[i];
  const Inversion result = run(scan, on(GetParam(), 100));
  EXPECT_LT(result.slices[0].convergence.residual.size(), 100);
  EXPECT_THAT(result.sound_speed, Every(::testing::FloatNear(1500, 1)));
}

TEST_P(Inversions, AGivenWeightMeansTheSameForAnyRayCount) {
  Measurements scan = Discs{}.scan(64, noise);
  Settings settings = on(GetParam());
  settings.solver.iterations = 150;  // so that the path there does not matter
  const Inversion chosen = run(scan, settings);
  settings.solver.weight = chosen.slices[0].convergence.weight;
  for (Index i = 0, count = scan.rays.size(); i < 3 * count; ++i) {
    scan.rays.ends.push_back(scan.rays.ends[i]);
    scan.delay.push_back(scan.delay[i]);
  }
  EXPECT_LT(rms_difference(run(scan, settings).sound_speed, chosen.sound_speed), 0.3);
}

TEST_P(Inversions, ErrorsThatNeighboursShareRaiseTheWeight) {
  Measurements shared = Discs{}.scan(128, 0);
  std::mt19937 random(1);
  std::normal_distribution<float> normal(0, 60e-9);
  std::vector<float> of_patch(32 * 32);
  for (float& value : of_patch) value = normal(random);
  Measurements independent = shared;
  for (Index i = 0; i < shared.rays.size(); ++i) {
    shared.delay[i] += of_patch[shared.rays.ends[i].from / 4 * 32 + shared.rays.ends[i].to / 4];
    independent.delay[i] += normal(random);
  }
  EXPECT_GT(run(shared, on(GetParam())).slices[0].convergence.weight,
            1.5 * run(independent, on(GetParam())).slices[0].convergence.weight);
}

TEST_P(Inversions, WildPicksDoNoHarm) {
  Measurements scan = Discs{}.scan(64, noise);
  const double clean = error(run(scan, on(GetParam())));
  for (std::size_t i = 0; i < scan.delay.size(); i += 23) scan.delay[i] += i % 2 ? 4e-7F : 9e-5F;
  EXPECT_LT(error(run(scan, on(GetParam()))), 1.1 * clean);
}

TEST_P(Inversions, ASmallLesionInNoiselessDataIsNoOutlier) {
  Measurements scan = Discs{}.scan(128, 0);
  const Grid grid = choose_grid(scan.rays, on(GetParam(), 80).grid);
  const Point lesion{grid.coordinate(0, 25), grid.coordinate(1, 45)};
  for (Index i = 0; i < scan.rays.size(); ++i) {
    const double length = Discs{}.chord(scan.rays.from(i), scan.rays.to(i), 10.0 * lesion, 0.03);
    scan.delay[i] += float(length * (1 / 1520.0 - 1 / 1470.0));
  }
  EXPECT_GT(run(scan, on(GetParam(), 80)).sound_speed[45 * 80 + 25], 1470 + 0.8 * 50);
}

TEST_P(Inversions, ALoneLesionInNoiselessWaterIsFound) {
  Measurements scan = Discs{}.scan(128, 0);
  const Grid grid = choose_grid(scan.rays, on(GetParam(), 100).grid);
  const Point lesion{grid.coordinate(0, 35), grid.coordinate(1, 55)};
  for (Index i = 0; i < scan.rays.size(); ++i) {
    const double length = Discs{}.chord(scan.rays.from(i), scan.rays.to(i), 10.0 * lesion, 0.03);
    scan.delay[i] = float(length * (1 / 1550.0 - 1 / 1500.0));
    scan.loss.push_back(float(100 * length));
  }
  const Inversion result = run(scan, on(GetParam(), 100));
  EXPECT_NEAR(result.sound_speed[55 * 100 + 35], 1550, 8);
  EXPECT_NEAR(result.attenuation[55 * 100 + 35], 1, 0.16);
}

TEST_P(Inversions, SigmaDiscountsNoisyRays) {
  Measurements scan = Discs{}.scan(64, noise);
  const Measurements noisy = Discs{}.scan(64, 100 * noise);
  for (std::size_t i = 0; i < scan.delay.size(); i += 2) scan.delay[i] = noisy.delay[i];
  const double unweighted = error(run(scan, on(GetParam())));
  for (std::size_t i = 0; i < scan.delay.size(); ++i) scan.sigma.push_back(i % 2 ? 2e-8F : 2e-6F);
  const double weighted = error(run(scan, on(GetParam())));
  EXPECT_LT(weighted, 5);
  EXPECT_LT(weighted, 0.8 * unweighted);
}

TEST_P(Inversions, PreciseRaysThroughWaterDoNotBlurTheObject) {
  Measurements scan = Discs{}.scan(64, 3 * noise);
  const double uniform = error(run(scan, on(GetParam())));
  const Measurements precise = Discs{}.scan(64, 0.1 * noise);
  for (Index i = 0; i < scan.rays.size(); ++i) {
    const bool water = Discs{}.delay(scan.rays.from(i), scan.rays.to(i)) == 0;
    scan.sigma.push_back(water ? 2e-9F : 6e-8F);
    if (water) scan.delay[i] = precise.delay[i];
  }
  EXPECT_LT(error(run(scan, on(GetParam()))), 1.2 * uniform);
}

TEST_P(Inversions, KeepsBoundsAndIterations) {
  for (const std::string& method : solver_names()) {
    Settings settings = on(GetParam());
    settings.solver = {.method = method, .iterations = 23, .bounds = {{1480, 1530}}};
    const Inversion result = run(Discs{}.scan(48, noise), settings);
    EXPECT_THAT(result.sound_speed, Every(::testing::Ge(1480)));
    EXPECT_FLOAT_EQ(std::ranges::min(result.sound_speed), 1480);
    EXPECT_FLOAT_EQ(std::ranges::max(result.sound_speed), 1530);
    EXPECT_EQ(result.slices[0].convergence.residual.size(), 23);
  }
}

TEST_P(Inversions, SlicesComeOutAsIfAlone) {
  const Measurements first = Discs{}.scan(48, noise, 1);
  Measurements second = Discs{}.scan(48, 3 * noise, 2);
  second.delay[700] = NAN;
  Measurements stack = first;
  stack.slices = 3;
  stack.delay.insert(stack.delay.end(), second.delay.begin(), second.delay.end());
  stack.delay.resize(3 * first.delay.size(), NAN);

  const Inversion result = run(stack, on(GetParam()));
  const auto slice = [&](int i) { return std::span(result.sound_speed).subspan(i * 1600, 1600); };
  EXPECT_LT(rms_difference(slice(0), run(first, on(GetParam())).sound_speed), 0.01);
  EXPECT_LT(rms_difference(slice(1), run(second, on(GetParam())).sound_speed), 0.01);
  EXPECT_THAT(slice(2), Every(1500));
  EXPECT_TRUE(std::isnan(result.residual[first.delay.size() + 700]));
}

TEST_P(Inversions, CoverageIsRayLengthAndLossBecomesAttenuation) {
  Measurements scan = Discs{}.scan(48, 0);
  double total = 0;
  for (Index i = 0; i < scan.rays.size(); ++i) {
    total += scan.rays.length(i);
    scan.loss.push_back(float(0.5 * 100 * scan.rays.length(i)));
  }
  const Inversion result = run(scan, on(GetParam()));
  EXPECT_NEAR(std::reduce(result.coverage.begin(), result.coverage.end(), 0.0), total,
              1e-4 * total);
  EXPECT_NEAR(result.attenuation[20 * 40 + 20], 0.5, 0.005);
}

TEST_P(Inversions, AMatrixOverTheBudgetIsAppliedOnTheFlyOrRefused) {
  const Measurements scan = Discs{}.scan(96, noise);
  Settings settings = on(GetParam(), 100);
  settings.rays.storage = "matrix";
  const Inversion stored = run(scan, settings);
  settings.memory_limit = 3'000'000;
  EXPECT_THAT([&] { run(scan, settings); },
              ThrowsMessage<InputError>(AllOf(HasSubstr("needs about"), HasSubstr("on_the_fly"))));
  settings.rays.storage = "auto";
  const Inversion unstored = run(scan, settings);
  EXPECT_EQ(unstored.storage, "on_the_fly");
  EXPECT_LT(rms_difference(stored.sound_speed, unstored.sound_speed), 0.1);
  settings.memory_limit = 100'000;
  EXPECT_THAT([&] { run(scan, settings); }, ThrowsMessage<InputError>(HasSubstr("memory_limit")));
}

/// Runs with that many CPU threads.
Inversion run_on_threads(int threads, const Measurements& scan, const Observer& observer = {}) {
  const auto restore = [](const int* count) { omp_set_num_threads(*count); };
  const int before = omp_get_max_threads();
  const std::unique_ptr<const int, decltype(restore)> guard(&before);
  omp_set_num_threads(threads);
  return run(scan, on(cpu, 50), observer);
}

Measurements stack_of_discs(int slices) {
  Measurements stack = Discs{}.scan(100, noise);
  for (; stack.slices < slices; ++stack.slices) {
    const std::vector<float> more = Discs{}.scan(100, noise, stack.slices + 1).delay;
    stack.delay.insert(stack.delay.end(), more.begin(), more.end());
  }
  return stack;
}

TEST(Inversion, GivesTheSameBitsOnAnyNumberOfThreads) {
  const Measurements stack = stack_of_discs(3);
  const Inversion one = run_on_threads(1, stack);
  // Three threads take a slice each, and seven share every slice.
  for (const int threads : {3, 7}) {
    EXPECT_TRUE(run_on_threads(threads, stack).sound_speed == one.sound_speed) << threads;
  }
}

TEST(Inversion, AStackReportsToItsCallerAndStopsAtItsWord) {
  const Observer observer{.progress = [caller = std::this_thread::get_id()](auto stage, double) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    if (stage == "slices") throw std::range_error("enough");
  }};
  EXPECT_THROW(run_on_threads(2, stack_of_discs(40), observer), std::range_error);
}

TEST(Inversion, RefusesOpenCl) {
  EXPECT_THAT([] { run(Discs{}.scan(16, 0), {.device = "opencl"}); },
              ThrowsMessage<InputError>(HasSubstr("only convolve")));
}

TEST(DefaultGrid, HoldsTheRaysAndRefinesWithTheirNumber) {
  const Grid sparse = choose_grid(Discs{}.scan(100, 0).rays, {});
  const Grid dense = choose_grid(Discs{}.scan(400, 0).rays, {});
  EXPECT_NEAR(sparse.spacing.x / dense.spacing.x, 4, 1);
  for (const Grid& grid : {sparse, dense}) {
    EXPECT_NEAR(grid.lengths().x, 0.2 + grid.spacing.x / 2, grid.spacing.x);
    EXPECT_NEAR(norm(grid.center), 0, 1e-9);
  }
}

TEST(DefaultGrid, CompletesPartialSettingsAndRefusesAbsurdOnes) {
  const RaySet rays = Discs{}.scan(100, 0).rays;
  EXPECT_EQ(choose_grid(rays, {.spacing = Point{0.01, 0.02, 1}}).size, (Extent{20, 10, 1}));
  EXPECT_NEAR(choose_grid(rays, {.size = Extent{50, 50, 1}}).spacing.y, 0.004, 1e-5);
  EXPECT_THROW(choose_grid(rays, {.spacing = Point{1e-9, 1e-9, 1}}), InputError);
}

}  // namespace
}  // namespace recon::testing
