#include "recon/simulation/faces.hpp"

#include "recon/waves/small_fit.hpp"

namespace recon {
namespace {

/// Of the array's size: how far an element may lie off a line, a plane or a cylinder.
constexpr double tolerance = 0.01;

Point cross(Point a, Point b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

Point unit_or(Point vector, Point fallback) {
  return norm(vector) > 1e-12 ? 1 / norm(vector) * vector : fallback;
}

/// The centre of the circle that fits the points best as seen along an axis (Kåsa 1976), or the
/// middle of their box where they fit none.
Point circle_centre(std::span<const Point> points, const Box& box, int axis) {
  const int u = (axis + 1) % 3;
  const int v = (axis + 2) % 3;
  SmallFit<3> fit;
  for (const Point point : points) {
    const Point d = point - box.middle();
    fit.add({2 * d[u], 2 * d[v], 1}, d[u] * d[u] + d[v] * d[v], 1);
  }
  Point centre = box.middle();
  const double scatter = fit.residual() / std::sqrt(points.size()) / box.longest();
  if (const auto x = fit.solution();
      scatter < tolerance * box.longest() && std::isfinite(x[0] + x[1])) {
    centre.at(u) += x[0];
    centre.at(v) += x[1];
  }
  return centre;
}

}  // namespace

std::optional<Point> direction_of_line(std::span<const Point> points) {
  const auto from_first = [&](Point point) { return norm(point - points[0]); };
  const Point span = std::ranges::max(points, {}, from_first) - points[0];
  const Point along = unit_or(span, {1, 0, 0});
  for (const Point point : points) {
    if (norm(cross(point - points[0], along)) > tolerance * norm(span)) return {};
  }
  return along;
}

std::vector<Element> with_faces(std::span<const Point> points, double width, double height) {
  Box box;
  for (const Point point : points) box.include(point);
  int axis = 2;
  for (const int other : {0, 1, 2}) {
    if (box.lengths()[other] <= tolerance * box.longest()) axis = other;
  }
  Point up;
  up.at(axis) = 1;
  const std::optional<Point> line = direction_of_line(points);
  Point focus = circle_centre(points, box, axis);
  focus.at(axis) = box.high[axis];
  const auto from_axis = [&](Point point) { return norm(cross(up, point - focus)); };
  const auto [nearest, farthest] = std::ranges::minmax(points, {}, from_axis);
  const bool upright =
      line || from_axis(farthest) - from_axis(nearest) <= tolerance * box.longest();

  std::vector<Element> elements;
  for (const Point point : points) {
    const Point across = line.value_or(unit_or(cross(up, point - focus), {1, 0, 0}));
    const Point rising = upright ? up : unit_or(cross(point - focus, across), up);
    elements.push_back({point, width * across, height * rising});
  }
  return elements;
}

}  // namespace recon
