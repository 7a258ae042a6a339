#include <numbers>
#include <numeric>

#include "kernels/refraction/radial_filter.hpp"
#include "recon/rays/path_operator.hpp"
#include "recon/rays/refraction_scales.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/linear_medium.hpp"
#include "tests/support/rays.hpp"

namespace recon::testing {
namespace {

constexpr double water = 1500;
constexpr double mm = 1e-3;

RECON_DEVICE_SUITE(Eikonal);
RECON_DEVICE_SUITE(BentPaths);

/// The slowness above water's, from speed(Point).
template <class Speed>
std::vector<float> image_of(const Grid& grid, const Speed& speed) {
  std::vector<float> image(grid.voxels());
  for (Index i = 0; i < grid.voxels(); ++i) {
    image[i] = float(1 / speed(point_at(grid, LinearMedium{grid.size}.node(i))) - 1 / water);
  }
  return image;
}

/// Rays traced through an image.
struct Traced {
  Grid grid;
  Array<float> image;
  PathFinder finder;

  Traced(Device device, const RaySet& rays, const Grid& on, const std::vector<float>& values,
         double field_bytes = 1e9)
      : grid(on),
        image(device, values),
        finder(device, rays, lattice_around(rays, grid, grid.shortest_side()), field_bytes) {
    finder.trace(image, grid, water);
  }

  [[nodiscard]] std::vector<float> delays(PathKernel kernel = {}) const {
    const auto matrix = path_operator(finder, grid, kernel, "on_the_fly");
    Array<float> values(image.device(), matrix->rows());
    matrix->apply(image, values);
    finder.add_detours(1 / water, values);
    return values.to_host();
  }

  [[nodiscard]] double failures() const {
    return path_operator(finder, grid, {}, "matrix")->fetch_sum_over_rows(finder.failures({}))[0];
  }
};

RaySet one_ray(Point from, Point to) {
  RaySet rays;
  add_ray(rays, from, to);
  return rays;
}

TEST_P(Eikonal, HasNoErrorAtAPointSource) {
  for (const Extent size : {Extent{19, 12, 1}, Extent{9, 12, 7}}) {
    const LinearMedium uniform{size, 0};
    const Array<float> slowness(GetParam(), uniform.slowness());
    const std::vector<Place> sources{{}, {3.3F, 7.5F, 0.6F * float(size.z - 1)}};
    const TimeFields fields(slowness, size, sources);
    EXPECT_NEAR(fields.times(0)[size.x + 1], std::numbers::sqrt2, 1e-6);
    for (const int i : {0, 1}) EXPECT_LT(uniform.rms_error(fields.times(i), sources[i]), 1e-5);
  }
}

TEST_P(Eikonal, FollowsASourceBetweenTheNodes) {
  const Extent size{41, 9, 1};  // of 1 mm, with a faster half
  std::vector<float> values(volume(size));
  for (Index i = 0; i < volume(size); ++i) values[i] = i % size.x < 20 ? 1 : 0.9F;
  const Array<float> slowness(GetParam(), values);
  const TimeFields fields(slowness, size, std::array{Place{3, 4}, Place{3.3F, 4}});
  const int receiver = 4 * size.x + 40;
  EXPECT_NEAR((fields.times(0)[receiver] - fields.times(1)[receiver]) * mm / water, 200e-9, 1e-9);
}

TEST_P(Eikonal, IsOfSecondOrderInALinearGradient) {
  for (const int dimensions : {2, 3}) {
    const auto relative_error = [&](int side) {
      const LinearMedium medium{{side, side, dimensions == 3 ? side / 2 : 1}, 1.0 / side};
      const Array<float> slowness(GetParam(), medium.slowness());
      const Place source = float(side) * Place{0.43F, 0.21F, dimensions == 3 ? 0.17F : 0};
      const TimeFields fields(slowness, medium.size, std::array{source});
      return medium.rms_error(fields.times(0), source) / side;
    };
    const double fine = relative_error(32);
    EXPECT_LT(fine, 3e-4) << dimensions;
    EXPECT_LT(fine, relative_error(16) / 3) << dimensions;
  }
}

TEST_P(BentPaths, WaterGivesNoDelay) {
  std::mt19937 random(1);
  for (const int dimensions : {2, 3}) {
    const Grid grid = random_grid(random, dimensions, 12);
    const Traced traced(GetParam(), random_rays(random, grid, 12, 60), grid,
                        std::vector<float>(grid.voxels()));
    ASSERT_EQ(traced.delays().size(), 60);
    for (const float delay : traced.delays()) EXPECT_NEAR(delay, 0, 1e-12);
  }
}

TEST_P(BentPaths, BowTowardsTheFasterSide) {
  const Grid grid{2, {201, 21, 1}, {mm, mm, 1}};
  const Traced traced(GetParam(), one_ray({-0.1, 0}, {0.1, 0}), grid,
                      image_of(grid, [](Point at) { return water + 500 * at.y; }));
  EXPECT_NEAR(0.2 / water + traced.delays()[0], 133.3087e-6, 1e-9);
}

TEST_P(BentPaths, TakeTheFastestWayThroughADisc) {
  constexpr double radius = 15 * mm;
  const Grid grid{2, {161, 101, 1}, {0.5 * mm, 0.5 * mm, 1}};
  RaySet rays;
  for (const double y : {0, 6, 12, 18}) add_ray(rays, {-40 * mm, y * mm}, {40 * mm, y * mm});
  const Traced traced(GetParam(), rays, grid,
                      image_of(grid, [](Point at) { return norm(at) < radius ? 3000 : water; }));
  EXPECT_EQ(traced.failures(), 0);
  for (Index ray = 0; const float delay : traced.delays()) {
    double fastest = INFINITY;  // by symmetry, the ray leaves at the mirror image of its entry
    for (double angle = 0; angle < 1.57; angle += 1e-3) {
      const Point exit = radius * Point{std::cos(angle), std::sin(angle)};
      fastest = std::min(fastest, 2 * norm(rays.to(ray) - exit) / water + 2 * exit.x / 3000);
    }
    EXPECT_NEAR(rays.length(ray) / water + delay, fastest, 0.2e-6) << ray;
    ++ray;
  }
}

TEST_P(BentPaths, FirstArrivalsCreepRoundASlowDisc) {
  constexpr double radius = 20 * mm;
  const Point end{80 * mm, 16 * mm};
  const Grid grid{2, {321, 121, 1}, {0.5 * mm, 0.5 * mm, 1}};
  const Traced traced(GetParam(), one_ray({-end.x, end.y}, end), grid,
                      image_of(grid, [](Point at) { return norm(at) < radius ? 1000 : water; }));
  const double tangent = std::sqrt(dot(end, end) - radius * radius);
  const double arc = radius * (std::atan2(end.x, end.y) - std::acos(radius / norm(end)));
  EXPECT_NEAR(traced.finder.first_arrivals(water).fetch(0), 2 * (tangent + arc - end.x) / water,
              15e-9);
}

TEST_P(BentPaths, AreCountedAndStraightWhenTheyWindTooFar) {
  const Grid grid{2, {100, 100, 1}, {mm, mm, 1}, {50 * mm, 50 * mm}};
  const auto maze = [](Point at) {
    const int row = int(at.y / (5 * mm));
    const bool gap = row % 4 == 1 ? at.x > 95 * mm : at.x < 5 * mm;
    return row % 2 == 1 && !gap ? 10 : water;
  };
  RaySet rays = one_ray({50 * mm, 2 * mm}, {50 * mm, 92 * mm});
  add_ray(rays, {50 * mm, 2 * mm}, {50 * mm, 12 * mm});
  const Traced traced(GetParam(), rays, grid, image_of(grid, maze));
  EXPECT_EQ(traced.failures(), 1);
  Array<float> detours = Array<float>::zeros(GetParam(), 2);
  traced.finder.add_detours(1, detours);
  EXPECT_NEAR(detours.fetch(0), 0, 1e-9);
  // Round one wall, which it keeps bumping into.
  EXPECT_GT(detours.fetch(1), 85 * mm);
  EXPECT_LT(detours.fetch(1), 105 * mm);
}

double inner(const std::vector<float>& a, const std::vector<float>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

std::vector<float> lumpy(const Grid& grid) {
  return image_of(grid, [](Point at) {
    return water + 100 * std::sin(400 * at.x) * std::cos(300 * at.y + 200 * at.z);
  });
}

TEST_P(BentPaths, HaveExactAdjoints) {
  std::mt19937 random(2);
  for (const int dimensions : {2, 3, 2, 3}) {
    const Grid grid = random_grid(random, dimensions, dimensions == 2 ? 40 : 14);
    const RaySet rays = random_rays(random, grid, 14, 150);
    const Traced traced(GetParam(), rays, grid, lumpy(grid));
    const std::vector<float> x = random_values(random, grid.voxels());
    const std::vector<float> y = random_values(random, rays.size());
    const double longest = ray_statistics(rays).longest;
    // The last leaves bands empty, as a rank with only short rays would.
    for (const PathKernel kernel : {PathKernel{}, {3 * mm, longest}, {mm, 3 * longest}}) {
      for (const char* storage : {"matrix", "on_the_fly"}) {
        const auto matrix = path_operator(traced.finder, grid, kernel, storage);
        Array<float> forward(GetParam(), rays.size());
        Array<float> back(GetParam(), grid.voxels());
        matrix->apply(Array<float>(GetParam(), x), forward);
        matrix->apply_adjoint(Array<float>(GetParam(), y), back);
        const std::vector<float> ax = forward.to_host();
        EXPECT_GT(inner(ax, ax), 0);
        EXPECT_NEAR(inner(ax, y), inner(x, back.to_host()),
                    1e-5 * std::sqrt(inner(ax, ax) * inner(y, y)));
      }
    }
  }
}

TEST_P(BentPaths, AreTheSameInSmallBatches) {
  std::mt19937 random(3);
  const Grid grid{2, {30, 24, 1}, {mm, mm, 1}};
  const RaySet rays = random_rays(random, grid, 50, 400);
  EXPECT_EQ(Traced(GetParam(), rays, grid, lumpy(grid), 0).delays(),
            Traced(GetParam(), rays, grid, lumpy(grid)).delays());
}

TEST_P(BentPaths, FresnelKernelsSumToTheLengthAndMissFineRipples) {
  const Grid grid{2, {201, 121, 1}, {0.5 * mm, 0.5 * mm, 1}};
  Traced traced(GetParam(), one_ray({-50 * mm, 0}, {50 * mm, 0}), grid,
                std::vector<float>(grid.voxels()));
  const auto felt = [&](double period, double wavelength) {
    traced.image.upload(image_of(grid, [&](Point at) {
      return 1 / (1 / water + 1e-5 * std::cos(2 * std::numbers::pi * at.y / period));
    }));
    return traced.delays({wavelength, 0.1})[0] / (1e-5 * 0.1);
  };
  EXPECT_NEAR(felt(INFINITY, 1.5 * mm), 1, 1e-4);
  EXPECT_NEAR(felt(30 * mm, 1.5 * mm), 1, 0.01);
  EXPECT_NEAR(felt(3 * mm, 1.5 * mm), 0, 0.2);
  EXPECT_NEAR(felt(3 * mm, 0.05 * mm), 1, 0.05);
}

TEST_P(BentPaths, RadialFilterHasItsResponseInEveryDirection) {
  const Grid grid{3, {40, 30, 20}, {1, 1.25, 1.5}};
  const auto response = [](double squared) { return std::exp(-8 * squared); };
  const RadialFilter filter(grid, response);
  for (const Point half_waves : {Point{4, 0, 0}, Point{0, 3, 2}, Point{2, 3, 1}, Point{30, 1, 9}}) {
    const Point k = std::numbers::pi * half_waves / grid.lengths();
    std::vector<float> wave(grid.voxels());
    for (Index i = 0; i < grid.voxels(); ++i) {
      const Point phase = k * (point_at(grid, LinearMedium{grid.size}.node(i)) - grid.corner());
      wave[i] = float(std::cos(phase.x) * std::cos(phase.y) * std::cos(phase.z));
    }
    const auto filtered = filter(GetParam(), Array<float>(GetParam(), wave).data()).to_host();
    for (Index i = 0; i < grid.voxels(); ++i) {
      ASSERT_NEAR(filtered[i], response(dot(k, k)) * wave[i], 0.01);
    }
  }
}

}  // namespace
}  // namespace recon::testing
