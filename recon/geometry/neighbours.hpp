#pragma once

#include <span>

#include "kernels/runtime/tasks.hpp"
#include "recon/geometry/scan_geometry.hpp"

namespace recon {

struct Neighbour {
  std::int32_t element;
  float distance;
};

/// For each point the `count` nearest, nearest first, beginning with itself.
std::vector<std::vector<Neighbour>> nearest_points(std::span<const Point> points, int count);

/// Finds a position's measurements by their pair. Of a repeated pair it knows the first.
class PairIndex {
 public:
  static constexpr Index absent = -1;

  /// Keeps a reference to the geometry.
  explicit PairIndex(const ScanGeometry& geometry);

  [[nodiscard]] Index find(Pair pair) const {
    if (geometry_.pairs.empty())
      return pair.emitter * std::ssize(geometry_.receivers) + pair.receiver;
    const Row& row = rows_[pair.emitter];
    const auto column = std::size_t(pair.receiver - row.first_receiver);
    return column < row.slots.size() ? row.slots[column] : absent;
  }

  /// Calls visit(slot, pair) for all measurements of a position, on all threads.
  template <class Visit>
  void for_each(const Visit& visit) const {
    constexpr Index piece = 8192;
    const Index slots = geometry_.per_position();
    run_tasks(ceil_div(slots, piece), [&](Index task) {
      for (Index slot = task * piece; slot < std::min(slots, (task + 1) * piece); ++slot) {
        visit(slot, geometry_.pair(slot));
      }
    });
  }

 private:
  /// From an emitter's lowest receiver to its highest.
  struct Row {
    std::int32_t first_receiver = INT32_MAX;
    std::vector<std::int32_t> slots;
  };

  const ScanGeometry& geometry_;
  std::vector<Row> rows_;
};

}  // namespace recon
