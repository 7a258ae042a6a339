#include "recon/geometry/spatial_order.hpp"

#include <algorithm>
#include <tuple>

namespace recon {
namespace {

constexpr int bits = 10;

/// For a point in the cube [-reach, reach]³.
std::uint32_t z_order(Point point, double reach) {
  std::uint32_t code = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto step = std::uint32_t((point[axis] / reach + 1) / 2 * ((1 << bits) - 1));
    for (int bit = 0; bit < bits; ++bit) code |= (step >> bit & 1) << (3 * bit + axis);
  }
  return code;
}

bool is_finite(Point point) { return std::isfinite(dot(point, point)); }

}  // namespace

std::vector<std::int32_t> spatial_ranks(std::span<const Point> points) {
  // An element that no ray uses may have no position.
  const auto anchor = std::ranges::find_if(points, is_finite);
  std::vector<std::int32_t> ranks(points.size());
  if (anchor == points.end()) return ranks;
  double reach = 1e-300;
  for (const Point& point : points) {
    if (is_finite(point)) reach = std::max(reach, 1.001 * norm(point - *anchor));
  }

  using Key = std::tuple<std::uint32_t, double, double, double>;
  std::vector<std::pair<Key, std::int32_t>> sorted;
  sorted.reserve(points.size());
  for (std::int32_t i = 0; i < std::ssize(points); ++i) {
    const Point point = points[i];
    if (!is_finite(point)) continue;
    sorted.emplace_back(Key{z_order(point - *anchor, reach), point.x, point.y, point.z}, i);
  }
  std::ranges::sort(sorted);
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    const bool moved = sorted[i].first != sorted[i - 1].first;
    ranks[sorted[i].second] = ranks[sorted[i - 1].second] + (moved ? 1 : 0);
  }
  return ranks;
}

}  // namespace recon
