#include "recon/simulation/wave_frame.hpp"

#include "kernels/runtime/error.hpp"

namespace recon {

WaveFrame::WaveFrame(const Layout& layout, std::optional<int> dimensions)
    : layout_(layout), dimensions_(dimensions.value_or(layout.dimensions())) {
  if (dimensions_ < layout.dimensions())
    throw InputError("rays.dimensions: the elements lie in no plane, so their waves need 3");
}

Point WaveFrame::from_world(Point point) const {
  if (dimensions_ == 3) return point;
  return {point[layout_.plane_axes()[0]], point[layout_.plane_axes()[1]], 0};
}

Point WaveFrame::to_world(Point point, Index position) const {
  if (dimensions_ == 3) return point;
  const std::vector<double>& heights = layout_.geometry().slice_z;
  Point world = layout_.box().middle();
  if (is_level()) world.z = heights.empty() ? 0 : heights[position];
  world.at(layout_.plane_axes()[0]) = point.x;
  world.at(layout_.plane_axes()[1]) = point.y;
  return world;
}

Element WaveFrame::placed(const Element& element, Index position) const {
  const ScanGeometry& geometry = layout_.geometry();
  Pose pose = geometry.poses.empty() ? Pose{} : geometry.poses[position];
  if (is_level()) pose.shift.z -= layout_.box().middle().z;
  if (!geometry.slice_z.empty()) pose.shift.z += geometry.slice_z[position];
  const Pose turn{pose.rotation};
  return {from_world(pose(element.position)), from_world(turn(element.width)),
          from_world(turn(element.height))};
}

Axes WaveFrame::axes(const Grid& grid, const waves::Block& cells) const {
  const Point origin = to_world({}, 0);
  Axes axes{dimensions_ == 2 && is_level() ? 2 : 3, {{{origin.x}, {origin.y}, {origin.z}}}};
  for (int axis = 0; axis < dimensions_; ++axis) {
    auto& centres = axes.centres[dimensions_ == 2 ? layout_.plane_axes()[axis] : axis];
    centres.clear();
    for (int i = 0; i < cells.size[axis]; ++i)
      centres.push_back(grid.coordinate(axis, cells.low[axis] + i));
  }
  return axes;
}

}  // namespace recon
