#include "recon/signals/neighbours.hpp"

namespace recon {

std::vector<std::vector<Neighbour>> nearest_points(std::span<const Point> points, int count) {
  std::vector<std::vector<Neighbour>> lists(points.size());
  run_tasks(std::ssize(points), [&](Index own) {
    std::vector<Neighbour>& list = lists[own];
    list.push_back({std::int32_t(own), 0});
    double reach = INFINITY;
    // Outwards by number, since near numbers tend to be near and then few others get in.
    for (Index step = 1; step < 2 * std::ssize(points); ++step) {
      const Index other = step % 2 == 0 ? own + step / 2 : own - (step + 1) / 2;
      if (other < 0 || other >= std::ssize(points)) continue;
      const Point way = points[other] - points[own];
      if (dot(way, way) >= reach * reach) continue;
      const Neighbour found{std::int32_t(other), float(norm(way))};
      list.insert(std::ranges::upper_bound(list, found.distance, {}, &Neighbour::distance), found);
      if (std::ssize(list) > count) list.pop_back();
      if (std::ssize(list) == count) reach = list.back().distance;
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
