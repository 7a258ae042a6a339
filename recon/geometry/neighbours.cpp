#include "recon/geometry/neighbours.hpp"

#include <numeric>

#include "kernels/runtime/tasks.hpp"
#include "recon/core/statistics.hpp"

namespace recon {

std::vector<std::vector<Neighbour>> nearest_points(std::span<const Point> points, int count) {
  if (points.empty()) return {};
  // Sorted along a line between two that are far apart, each point need only search its own
  // stretch.
  const Point line =
      std::ranges::max(points, {}, [&](Point p) { return norm(p - points[0]); }) - points[0];
  const double length = norm(line);
  const auto places =
      mapped(points, [&](Point p) { return length > 0 ? dot(p, line) / length : 0; });
  std::vector<std::int32_t> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int32_t i) { return places[i]; });

  std::vector<std::vector<Neighbour>> lists(points.size());
  run_tasks(std::ssize(points), [&](Index rank) {
    const std::int32_t own = order[rank];
    std::vector<Neighbour>& list = lists[own] = {{own, 0}};
    double reach = INFINITY;
    // False once all that lie further along the line are out of reach.
    const auto offer = [&](Index at) {
      if (at < 0 || at >= std::ssize(order) || std::abs(places[order[at]] - places[own]) >= reach)
        return false;
      const Point way = points[order[at]] - points[own];
      if (dot(way, way) >= reach * reach) return true;
      const Neighbour found{order[at], float(norm(way))};
      list.insert(std::ranges::upper_bound(list, found.distance, {}, &Neighbour::distance), found);
      if (std::ssize(list) > count) list.pop_back();
      if (std::ssize(list) == count) reach = list.back().distance;
      return true;
    };
    for (Index step = 1;; ++step) {
      const bool goes_on = offer(rank - step);
      if (!offer(rank + step) && !goes_on) break;
    }
  });
  return lists;
}

PairIndex::PairIndex(const ScanGeometry& geometry)
    : geometry_(geometry), rows_(geometry.emitters.size()) {
  for (const Pair pair : geometry.pairs) {
    std::int32_t& first = rows_[pair.emitter].first_receiver;
    first = std::min(first, pair.receiver);
  }
  for (std::int32_t slot = 0; const Pair pair : geometry.pairs) {
    Row& row = rows_[pair.emitter];
    const auto column = std::size_t(pair.receiver - row.first_receiver);
    if (column >= row.slots.size()) row.slots.resize(column + 1, absent);
    if (row.slots[column] == absent) row.slots[column] = slot;
    ++slot;
  }
}

}  // namespace recon
