#include "recon/simulation/arrays.hpp"

#include <numbers>

#include "kernels/runtime/large_vector.hpp"

namespace recon {
namespace {

using std::numbers::pi;

std::vector<Point> spiral(int count, double radius, double start) {
  std::vector<Point> points(count);
  for (int i = 0; i < count; ++i) {
    const double depth = (i + 0.5) / count;
    const double angle = start + i * 2 * pi * (2 - std::numbers::phi);
    points[i] = radius * Pose::turn(2, angle)({std::sqrt(1 - depth * depth), 0, -depth});
  }
  return points;
}

std::vector<Point> line(int count, double pitch, double y) {
  std::vector<Point> points(count);
  for (int i = 0; i < count; ++i) points[i] = {(i - 0.5 * (count - 1)) * pitch, y};
  return points;
}

}  // namespace

ScanGeometry ring_array(int elements, double radius) {
  std::vector<Point> points(elements);
  for (int i = 0; i < elements; ++i) points[i] = Pose::turn(2, 2 * pi * i / elements)({radius});
  return {2, points, points};
}

ScanGeometry multi_row_array(int elements, double radius, int rows, double row_step) {
  std::vector<Point> points;
  for (int row = 0; row < rows; ++row) {
    for (const Point point : ring_array(elements, radius).emitters)
      points.push_back({point.x, point.y, (row - 0.5 * (rows - 1)) * row_step});
  }
  return {3, points, points};
}

ScanGeometry linear_array(int elements, double pitch) {
  return {2, line(elements, pitch, 0), line(elements, pitch, 0)};
}

ScanGeometry opposed_array(int elements, double pitch, double distance) {
  return {2, line(elements, pitch, -distance / 2), line(elements, pitch, distance / 2)};
}

ScanGeometry bowl_array(int emitters, int receivers, double radius) {
  return {3, spiral(emitters, radius, 0), spiral(receivers, radius, 1)};
}

std::vector<Pair> facing_pairs(const ScanGeometry& array, double fan) {
  const double widest = -std::cos(fan / 2) + 1e-9;  // keeps the arc's own ends despite rounding
  std::vector<std::uint8_t> facing = large_vector<std::uint8_t>(array.per_position());
#pragma omp parallel for
  for (Index i = 0; i < array.per_position(); ++i) {
    const Pair pair = array.pair(i);
    const Point from = array.emitters[pair.emitter];
    const Point to = array.receivers[pair.receiver];
    facing[i] = std::uint8_t(from != to && dot(from, to) <= widest * norm(from) * norm(to));
  }
  std::vector<Pair> pairs = large_vector<Pair>(std::ranges::count(facing, 1));
  for (Index i = 0, next = 0; next < std::ssize(pairs); next += facing[i++])
    pairs[next] = array.pair(i);
  return pairs;
}

std::vector<Pose> screw_poses(int count, double turn, double lift) {
  std::vector<Pose> poses(count);
  for (int i = 0; i < count; ++i) poses[i] = {Pose::turn(2, i * turn).rotation, {0, 0, i * lift}};
  return poses;
}

}  // namespace recon
