#include <gmock/gmock.h>

#include <numbers>
#include <random>
#include <set>

#include "recon/simulation/anatomy.hpp"
#include "recon/simulation/arrays.hpp"
#include "recon/simulation/faces.hpp"
#include "recon/simulation/simulate.hpp"

namespace recon {
namespace {

using namespace ::testing;

TEST(VoxelPhantom, IntegralsMatchQuadratureUnderAnEllipsoid) {
  std::mt19937 random(3);
  std::uniform_real_distribution<double> unit(-1, 1);
  const Axes axes{3, {{{-0.02, -0.01, 0, 0.01, 0.02}, {-0.01, 0, 0.01}, {-0.01, 0.002, 0.006}}}};
  std::vector<float> speeds(45);
  for (float& speed : speeds) speed = float(1500 + 80 * unit(random));
  const auto voxels = std::make_shared<Truth>(Truth{{axes, {sound_speed_field(0, speeds)}}});
  const Phantom phantom({{{0.01}, {0.008, 0.008, 0.008}, {}, 1700}}, {}, VoxelMap(voxels, {}, {}));
  const auto speed_at = [&](Point p) -> double {
    if (norm(p - Point{0.01}) < 0.008) return 1700;
    if (std::abs(p.x) > 0.025 || std::abs(p.y) > 0.015 || p.z < -0.016 || p.z > 0.008) return 1500;
    const int z = int(p.z > -0.004) + int(p.z > 0.004);
    return speeds[(3 * z + std::lround(p.y / 0.01) + 1) * 5 + std::lround(p.x / 0.01) + 2];
  };
  for (int ray = 0; ray < 20; ++ray) {
    const Point from = 0.03 * Point{unit(random), unit(random), unit(random) / 2};
    Point to = 0.03 * Point{unit(random), unit(random), unit(random) / 2};
    if (ray < 3) to.at(ray) = from[ray];
    constexpr int steps = 4000;
    double delay = 0;
    for (int i = 0; i < steps; ++i)
      delay += norm(to - from) / steps *
               (1 / speed_at(from + (i + 0.5) / steps * (to - from)) - 1 / 1500.0);
    EXPECT_NEAR(phantom.integrate(from, to).delay, delay, 2e-9) << ray;
  }
}

TEST(Anatomy, EverySeedShowsEveryTissueAndDiffersFromTheLast) {
  for (const auto& [kind, labels] : {std::pair{"anatomical_breast", 7}, {"limb", 8}}) {
    Simulation simulation{.geometry = ring_array(4, 0.1),
                          .phantom = {.kind = kind, .spacing = 1e-3}};
    std::vector<std::uint16_t> last;
    for (const int seed : {1, 2, 3}) {
      simulation.phantom.seed = seed;
      const Truth truth = simulate(simulation).truth.value_or(Truth{});
      EXPECT_THAT(std::set(truth.labels.begin(), truth.labels.end()), SizeIs(labels))
          << kind << seed;
      EXPECT_THAT(truth.maps["density"], SizeIs(truth.labels.size()));
      EXPECT_NE(std::exchange(last, truth.labels), truth.labels);
    }
    EXPECT_EQ(simulate(simulation).truth.value_or(Truth{}).labels, last);
  }
}

TEST(Arrays, ALineHasItsPhantomInFrontAndOpposedLinesBetweenThem) {
  const auto depths = [](ScanGeometry array) {
    const Scan scan = simulate({.geometry = std::move(array), .phantom = {.spacing = 1e-3}});
    const std::vector<double> y = scan.truth.value_or(Truth{}).maps.axes.centres[1];
    return std::pair(y.front(), y.back());
  };
  EXPECT_THAT(depths(linear_array(11, 0.01)), ::testing::Pair(Gt(0.005), Lt(0.07)));
  EXPECT_THAT(depths(opposed_array(11, 0.01, 0.1)),
              ::testing::Pair(DoubleNear(-0.025, 0.001), DoubleNear(0.025, 0.001)));
}

TEST(Arrays, FacesLookIntoTheArray) {
  const auto expect_facing = [](const std::vector<Point>& points, const auto& normal_at) {
    for (const auto& [position, width, height] : with_faces(points, 2, 3)) {
      const Point normal = 1 / norm(normal_at(position)) * normal_at(position);
      EXPECT_NEAR(norm(width), 2, 1e-9);
      EXPECT_NEAR(norm(height), 3, 1e-9);
      for (const double product : {dot(width, normal), dot(height, normal), dot(width, height)})
        EXPECT_NEAR(product, 0, 0.15);
    }
  };
  std::vector<Point> arc = ring_array(32, 0.1).emitters;
  arc.resize(12);
  expect_facing(arc, [](Point p) { return p; });
  expect_facing(multi_row_array(16, 0.1, 3, 0.03).emitters, [](Point p) {
    return Point{p.x, p.y};
  });
  expect_facing(linear_array(8, 0.01).emitters, [](Point) { return Point{0, 1}; });
  expect_facing(bowl_array(400, 2, 0.1).emitters, [](Point p) { return p; });
}

}  // namespace
}  // namespace recon
