#include <gmock/gmock.h>
#include <omp.h>

#include <numbers>
#include <random>
#include <set>

#include "recon/metrics/limits.hpp"
#include "recon/simulation/arrays.hpp"
#include "recon/simulation/catalogue.hpp"
#include "recon/simulation/simulate.hpp"

namespace recon {
namespace {

using namespace ::testing;

Axes even_axes(int count, double first, double step) {
  Axes axes{2, {{{}, {}, {0.0}}}};
  for (int i = 0; i < count; ++i) axes.centres[0].push_back(first + i * step);
  axes.centres[1] = axes.centres[0];
  return axes;
}

/// For bodies that are turned about z only.
const Ellipsoid* topmost(const std::vector<Ellipsoid>& bodies, Point point) {
  const Ellipsoid* found = nullptr;
  for (const Ellipsoid& body : bodies) {
    const Point d = point - body.center;
    const double c = std::cos(body.angles.z);
    const double s = std::sin(body.angles.z);
    if (norm(Point{c * d.x + s * d.y, c * d.y - s * d.x, d.z} / body.radii) < 1) found = &body;
  }
  return found;
}

TEST(Phantom, IntegralsMatchQuadrature) {
  std::mt19937 random(5);
  std::uniform_real_distribution<double> place(-0.07, 0.07);
  for (const std::string& name : phantom_names()) {
    const std::vector<Ellipsoid> bodies = named_phantom(name, {0.003, 0, 0}, 0.06);
    const Phantom phantom(bodies, {});
    for (int ray = 0; ray < 8; ++ray) {
      const Point from{place(random), place(random), place(random) / 8};
      const Point to{place(random), place(random), place(random) / 8};
      constexpr int steps = 4000;
      double delay = 0;
      double loss = 0;
      for (int i = 0; i < steps; ++i) {
        if (const Ellipsoid* body = topmost(bodies, from + (i + 0.5) / steps * (to - from))) {
          delay += norm(to - from) / steps * (1 / body->sound_speed - 1 / 1500.0);
          loss += norm(to - from) / steps * 100 * body->attenuation;
        }
      }
      EXPECT_NEAR(phantom.integrate(from, to).delay, delay, 2e-9) << name;
      EXPECT_NEAR(phantom.integrate(from, to).loss, loss, 0.005) << name;
    }
  }
}

TEST(Phantom, TheTruthShowsTheTopmostBodyAndEveryLabel) {
  for (const char* name : {"breast", "shepp_logan", "resolution"}) {
    const std::vector<Ellipsoid> bodies = named_phantom(name, {}, 1);
    const Truth truth = Phantom(bodies, {}).sample(even_axes(101, -1.0013, 0.02));
    const auto& centres = truth.maps.axes.centres;
    for (int at = 0; at < 101 * 101; ++at) {
      const Ellipsoid* body = topmost(bodies, {centres[0][at % 101], centres[1][at / 101]});
      ASSERT_EQ(truth.labels[at], body != nullptr ? body->label : 0) << name << at;
      ASSERT_EQ(truth.maps["sound_speed"][at], body != nullptr ? body->sound_speed : 1500);
    }
    const std::set<int> labels(truth.labels.begin(), truth.labels.end());
    for (const Ellipsoid& body : bodies) EXPECT_TRUE(labels.contains(body.label)) << name;
  }
}

TEST(Simulate, FortyMillimetresAtHalfADecibelAndTwoMegahertzLoseFourDecibels) {
  const Ellipsoid body{{}, {0.005, 0.02, 0.005}, {0, 0, std::numbers::pi / 2}, 1600, 0.5, -1};
  const Scan scan = simulate({.geometry = {2, {{-0.1, 0}}, {{0.1, 0}}},
                              .phantom = {.kind = "none", .ellipsoids = {body}, .spacing = 1e-3},
                              .frequency = 2e6});
  EXPECT_FLOAT_EQ(scan.readings.loss.at(0), 4);
  EXPECT_FLOAT_EQ(scan.readings.tof.at(0), 0.16 / 1500 + 0.04 / 1600);
  EXPECT_THAT(scan.truth.value_or(Truth{}).labels, Contains(first_scored_label));
}

TEST(Simulate, NoiseHasItsSizeAndDependsOnTheSeedAlone) {
  Simulation simulation{.geometry = ring_array(128, 0.1), .phantom = {.kind = "none"}};
  simulation.geometry.pairs = facing_pairs(simulation.geometry, 1.5 * std::numbers::pi);
  ASSERT_THAT(simulation.geometry.pairs, SizeIs(128 * 97));
  const std::vector<float> exact = simulate(simulation).readings.tof;
  simulation.noise = {.time = 20e-9, .outliers = 0.05};
  const std::vector<float> noisy = simulate(simulation).readings.tof;
  double squares = 0;
  double outliers = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    const double error = noisy[i] - exact[i];
    (std::abs(error) > 200e-9 ? outliers : squares) += std::abs(error) > 200e-9 ? 1 : error * error;
  }
  EXPECT_NEAR(outliers / double(exact.size()), 0.05, 0.006);
  EXPECT_NEAR(std::sqrt(squares / (double(exact.size()) - outliers)), 20e-9, 0.5e-9);

  const int threads = omp_get_max_threads();
  omp_set_num_threads(threads + 1);
  EXPECT_EQ(simulate(simulation).readings.tof, noisy);
  omp_set_num_threads(threads);
  simulation.noise.seed = 2;
  EXPECT_NE(simulate(simulation).readings.tof, noisy);
}

/// 20 × 20 points of 1500 m/s with label 2, but for 1540 with label 3 in the right half.
Truth two_halves() {
  Truth truth{{even_axes(20, 0, 1), {sound_speed_field(1480, {})}}};
  for (int at = 0; at < 400; ++at) {
    truth.maps.fields[0].values.push_back(at % 20 < 10 ? 1500 : 1540);
    truth.labels.push_back(at % 20 < 10 ? 2 : 3);
  }
  return truth;
}

TEST(Metrics, ATruthScoresPerfectlyAgainstItself) {
  const Truth truth = two_halves();
  const Metrics metrics = compare(truth, truth.maps);
  EXPECT_EQ(metrics.at(0).rmse, 0);
  EXPECT_NEAR(metrics.at(0).ssim, 1, 1e-12);
  EXPECT_THAT(missed_limits({0, 0.99, 0, 100}, metrics), IsEmpty());
}

TEST(Metrics, BiasContrastAndLimitsFollowTheirDefinitions) {
  const Truth truth = two_halves();
  Maps maps = truth.maps;
  for (int at = 0; at < 400; ++at)
    maps.fields[0].values[at] += (at % 2 == 0 ? 3 : -3) - (at % 20 < 10 ? 0 : 4);
  const Metrics metrics = compare(truth, maps);
  EXPECT_NEAR(metrics.at(0).rmse, std::sqrt(9 + 16 / 2.0), 1e-9);
  EXPECT_THAT(metrics.at(0).ssim, AllOf(Gt(0.1), Lt(0.6)));
  const RegionMetrics right = metrics.at(0).regions.at(1);
  EXPECT_NEAR(right.bias(), -4, 1e-9);
  EXPECT_EQ(right.neighbour, 2);
  EXPECT_NEAR(right.cnr, 36 / std::sqrt(18), 1e-9);
  EXPECT_THAT(missed_limits({.max_rmse = 5, .max_bias = 3, .max_attenuation_rmse = 1}, metrics),
              ElementsAre(HasSubstr("bias of label 3"), HasSubstr("attenuation")));
}

TEST(Metrics, InterpolatesLinearlyAndScoresWhatIsOffTheGridAsTheReference) {
  Truth truth = two_halves();
  for (int at = 0; at < 400; ++at) {
    const int row = at / 20;
    truth.maps.fields[0].values[at] = float(1500 + at % 20 + 2 * row);
  }
  Maps ramp{even_axes(2, 0, 18), {sound_speed_field(1400, {1500, 1518, 1536, 1554})}};
  double squares = 0;
  for (int at = 0; at < 400; ++at) {
    if (at % 20 == 19 || at / 20 == 19)
      squares += std::pow(truth.maps["sound_speed"][at] - 1480, 2);
  }
  EXPECT_NEAR(compare(truth, ramp).at(0).rmse, std::sqrt(squares / 400), 1e-6);
}

}  // namespace
}  // namespace recon
