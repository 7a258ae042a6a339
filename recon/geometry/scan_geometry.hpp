#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "kernels/geometry/vec3.hpp"

namespace recon {

/// A rigid motion.
struct Pose {
  std::array<Point, 3> rotation{Point{1, 0, 0}, Point{0, 1, 0}, Point{0, 0, 1}};  ///< by rows
  Point shift;

  /// A turn about one of the axes, anticlockwise as seen from its positive end.
  static Pose turn(int axis, double radians) {
    const int u = (axis + 1) % 3;
    const int v = (axis + 2) % 3;
    Pose pose;
    pose.rotation[u].at(u) = pose.rotation[v].at(v) = std::cos(radians);
    pose.rotation[v].at(u) = std::sin(radians);
    pose.rotation[u].at(v) = -std::sin(radians);
    return pose;
  }

  [[nodiscard]] Point operator()(Point p) const {
    return Point{dot(rotation[0], p), dot(rotation[1], p), dot(rotation[2], p)} + shift;
  }
};

struct Pair {
  std::int32_t emitter;
  std::int32_t receiver;
};

/// Where a scan's measurements were taken. A position is one pose or one slice, and every
/// position measures the same pairs.
struct ScanGeometry {
  int dimensions = 2;  ///< of the positions as given; in 2D, z is 0
  std::vector<Point> emitters;
  std::vector<Point> receivers;
  std::vector<Pair> pairs;      ///< empty: every emitter with every receiver
  std::vector<Pose> poses;      ///< array to world; may be empty
  std::vector<double> slice_z;  ///< may be empty, and is when there are poses
  /// As the array was designed, where calibration has since moved the elements; else empty.
  std::vector<Point> nominal_emitters;
  std::vector<Point> nominal_receivers;

  [[nodiscard]] bool has_position_axis() const { return !poses.empty() || !slice_z.empty(); }
  [[nodiscard]] Index positions() const {
    return std::max({Index{1}, Index(poses.size()), Index(slice_z.size())});
  }
  [[nodiscard]] Index per_position() const {
    return pairs.empty() ? std::ssize(emitters) * std::ssize(receivers) : std::ssize(pairs);
  }

  /// The pair of a position's i-th measurement.
  [[nodiscard]] Pair pair(Index i) const {
    if (!pairs.empty()) return pairs[i];
    return {std::int32_t(i / std::ssize(receivers)), std::int32_t(i % std::ssize(receivers))};
  }

  [[nodiscard]] double length(Pair ends) const {
    return norm(receivers[ends.receiver] - emitters[ends.emitter]);
  }
  /// Of the scan's measurement `at`, at any position.
  [[nodiscard]] double length(Index at) const { return length(pair(at % per_position())); }

  /// The shape of the scan's times and losses, slowest axis first.
  [[nodiscard]] std::vector<Index> shape() const {
    std::vector<Index> axes;
    if (has_position_axis()) axes.push_back(positions());
    if (pairs.empty()) axes.push_back(std::ssize(emitters));
    axes.push_back(pairs.empty() ? std::ssize(receivers) : std::ssize(pairs));
    return axes;
  }
};

}  // namespace recon
