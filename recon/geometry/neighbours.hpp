#pragma once

#include <span>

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
