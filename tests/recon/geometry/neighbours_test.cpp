#include "recon/geometry/neighbours.hpp"

#include <gmock/gmock.h>

#include "recon/picking/cycle_skips.hpp"
#include "recon/simulation/arrays.hpp"

namespace recon::testing {
namespace {

using ::testing::ElementsAre;

TEST(Neighbours, AreThoseOfAFullSearch) {
  const std::vector points = bowl_array(300, 1, 0.1).emitters;
  const std::vector lists = nearest_points(points, 9);
  for (std::size_t own = 0; own < points.size(); ++own) {
    std::vector<double> distances(points.size());
    for (std::size_t k = 0; k < points.size(); ++k) distances[k] = norm(points[k] - points[own]);
    std::ranges::sort(distances);
    ASSERT_EQ(lists[own].size(), 9);
    for (int k = 0; k < 9; ++k)
      ASSERT_NEAR(norm(points[lists[own][k].element] - points[own]), distances[k], 1e-8);
  }
}

TEST(Skips, NeighboursAndTheReversePathOutvoteOneDelay) {
  constexpr int size = 32;
  constexpr float period = 400e-9;
  const ScanGeometry ring = ring_array(size, 0.1);
  std::vector<float> delays(ring.per_position());
  for (int at = 0; at < size * size; ++at) {
    const auto [emitter, receiver] = ring.pair(at);
    // A step of more than a period is no skip.
    delays[at] = 2e-9F * float(emitter + receiver) + (ring.length(at) > 0.19 ? 500e-9F : 0);
  }
  delays[5 * size + 12] = delays[12 * size + 5] = 430e-9;  // nor is what both directions see
  std::vector<float> expected = delays;
  delays[2 * size + 9] += period;
  delays[20 * size + 4] -= 2 * period;
  delays[25 * size + 30] += 7.5F * period;
  expected[25 * size + 30] = NAN;

  std::vector<float> sigmas(delays.size(), 1);
  const SkipCounts counts = repair_skips(ring, period, delays, sigmas);
  EXPECT_THAT((std::array{counts.repaired, counts.rejected}), ElementsAre(2, 1));
  EXPECT_THAT(delays, ::testing::Pointwise(::testing::NanSensitiveFloatNear(1e-12F), expected));
  EXPECT_GT(sigmas[2 * size + 9], 1);
}

}  // namespace
}  // namespace recon::testing
