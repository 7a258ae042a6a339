#include "recon/geometry/neighbours.hpp"

#include <gmock/gmock.h>

#include "recon/simulation/arrays.hpp"

namespace recon::testing {
namespace {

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

}  // namespace
}  // namespace recon::testing
