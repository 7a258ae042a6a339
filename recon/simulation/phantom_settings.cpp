#include "recon/simulation/phantom_settings.hpp"

#include <fmt/core.h>

#include "recon/core/context.hpp"
#include "recon/core/statistics.hpp"
#include "recon/simulation/anatomy.hpp"
#include "recon/simulation/catalogue.hpp"
#include "recon/simulation/faces.hpp"

namespace recon {
namespace {

// Shares of the array's width.
constexpr double usual_radius = 0.27;
constexpr double gap_before_line = 0.1;

Point amid_rays(const Layout& layout) {
  Box middles;
  for (const Index at : spread_indices(layout.slots() * layout.slices(), 65536)) {
    const auto [from, to] = ray_in_phantom(layout, at);
    middles.include(0.5 * (from + to));
  }
  return {layout.box().middle().x, layout.box().middle().y, middles.middle().z};
}

/// For a phantom that reaches `half` from its centre along each axis.
Point usual_center(const Layout& layout, Point half) {
  const Point facing = facing_of_line(layout).value_or(Point{});
  return amid_rays(layout) +
         (gap_before_line * layout.box().longest() + norm(facing * half)) * facing;
}

/// A grid a little larger than the box, in the planes that a flat array scans or else in 3D.
Axes axes_around(const Box& bounds, std::optional<double> spacing, const Layout& layout,
                 bool flat) {
  const double longest = flat ? std::max(bounds.lengths().x, bounds.lengths().y) : bounds.longest();
  const double step = spacing.value_or(longest / (flat ? 400 : 128));
  const std::array<int, 2> in_plane = layout.plane_axes();
  Grid grid{.dimensions = flat ? 2 : 3, .spacing = {step, step, step}};
  double voxels = flat ? double(layout.slices()) : 1;
  Axes cube{3};
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const int world = flat ? in_plane[axis] : axis;
    const double count = std::ceil((bounds.lengths()[world] + 0.08 * longest) / step);
    require_memory(14 * (voxels *= count), "the truth", "raise phantom.spacing");
    grid.size.at(axis) = int(count);
    grid.center.at(axis) = bounds.middle()[world];
    for (int i = 0; i < grid.size[axis]; ++i)
      cube.centres[axis].push_back(grid.coordinate(axis, i));
  }
  return flat ? layout.axes(grid) : cube;
}

/// The truth of a map is at the map's own voxels, unless more than the map is to be shown.
Axes truth_axes(const Phantom& phantom, const PhantomSettings& settings, const Layout& layout) {
  const bool flat = layout.dimensions() == 2;
  Axes axes =
      axes_around(with_ends(phantom.bounds(), layout.box()), settings.spacing, layout, flat);
  const std::optional<VoxelMap>& map = phantom.map();
  if (!map || (settings.map && settings.spacing) || !settings.ellipsoids.empty()) return axes;
  for (int axis = 0; axis < layout.dimensions(); ++axis) {
    const int world = flat ? layout.plane_axes()[axis] : axis;
    if (map->axes().centres[world].size() > 1) axes.centres[world] = map->axes().centres[world];
  }
  return axes;
}

VoxelMap place_map(const PhantomSettings& settings, const Material& around, const Layout& layout) {
  const auto& [x, y, z] = settings.map->maps.axes.centres;
  const Box box{{x.front(), y.front(), z.front()}, {x.back(), y.back(), z.back()}};
  const Point center = settings.center.value_or(
      settings.map_is_placed ? box.middle() : usual_center(layout, 0.5 * box.lengths()));
  return {settings.map, center - box.middle(), around};
}

void give_free_labels(std::vector<Ellipsoid>& bodies, const Truth* voxels) {
  int highest = first_scored_label - 1;
  if (voxels != nullptr)
    highest = voxels->labels.empty() ? first_scored_label : std::ranges::max(voxels->labels);
  highest = std::max(highest, first_scored_label - 1);
  for (const Ellipsoid& body : bodies) highest = std::max(highest, body.label);
  for (Ellipsoid& body : bodies) body.label = body.label < 0 ? ++highest : body.label;
}

/// A slip in a spacing, or in its unit, shows as a map far larger or smaller than the array.
void warn_of_odd_size(const Box& bounds, const Layout& layout, const Observer& observer) {
  const double size = with_ends(bounds, layout.box()).longest();
  const double array = layout.box().longest();
  if (!(size > 0)) return observer.warn("phantom.map holds nothing but the medium");
  if (size < 10 * array && size > array / 100) return;
  observer.warn(fmt::format(
      "what phantom.map holds is {:.3g} m across, and the array {:.3g} m; check the map's spacing",
      size, array));
}

void warn_of_rim(const Maps& maps, const Material& around, const Observer& observer) {
  const Material rim = rim_material(maps, around).value_or(around);
  if (float(rim.sound_speed) == float(around.sound_speed) &&
      float(rim.density) == float(around.density))
    return;
  observer.warn(fmt::format(
      "phantom.map's rim has {:g} m/s and {:g} kg/m³, but the medium {:g} and {:g}, so the map is "
      "scanned as a block; set `sound_speed` and `density` if the rim is the medium",
      rim.sound_speed, rim.density, around.sound_speed, around.density));
}

}  // namespace

std::array<Point, 2> ray_in_phantom(const Layout& layout, Index at) {
  const RayEnds ends = layout.ends(at % layout.slots());
  std::array ray{layout.position(ends.from), layout.position(ends.to)};
  const std::vector<double>& heights = layout.geometry().slice_z;
  if (!heights.empty()) ray[0].z = ray[1].z = heights[at / layout.slots()];
  if (layout.map_dimensions() == 2) ray[0].z = ray[1].z = 0;
  return ray;
}

std::optional<Point> facing_of_line(const Layout& layout) {
  const ScanGeometry& array = layout.geometry();
  std::vector<Point> points;
  const std::size_t count = (array.emitters.size() + array.receivers.size()) *
                            std::max<std::size_t>(1, array.poses.size());
  points.reserve(count);
  for (std::size_t end = 0; end < count; ++end) points.push_back(layout.position(int(end)));
  const std::optional<Point> along = direction_of_line(points);
  // Two elements that face each other are a transmission scan.
  if (!along || array.emitters != array.receivers) return {};
  return Point{-along->y, along->x, 0};
}

PlacedPhantom place_phantom(const PhantomSettings& settings, const Material& around,
                            const Layout& layout, bool as_volume, const Observer& observer) {
  const double radius = settings.radius.value_or(usual_radius * layout.box().longest());
  const Point center = settings.center.value_or(usual_center(layout, {radius, radius, radius}));
  std::shared_ptr<const Truth> voxels = settings.map;
  std::optional<VoxelMap> map;
  std::vector<Ellipsoid> bodies;
  if (settings.map) {
    map = place_map(settings, around, layout);
    warn_of_odd_size(map->bounds(), layout, observer);
    warn_of_rim(settings.map->maps, around, observer);
  } else if (std::ranges::count(anatomy_names(), settings.kind) > 0) {
    const Anatomy anatomy{settings.kind, center, radius, settings.seed};
    const bool flat = layout.dimensions() == 2 && !as_volume;
    voxels = std::make_shared<Truth>(
        anatomy.sample(axes_around(anatomy.bounds(), settings.spacing, layout, flat), around));
    map.emplace(voxels, Point{}, around);
  } else {
    bodies = named_phantom(settings.kind, center, radius);
  }
  bodies.insert(bodies.end(), settings.ellipsoids.begin(), settings.ellipsoids.end());
  give_free_labels(bodies, voxels.get());

  PlacedPhantom placed{{std::move(bodies), around, std::move(map)}};
  if (placed.phantom.bounds().longest() > 0)
    placed.truth = placed.phantom.sample(truth_axes(placed.phantom, settings, layout));
  return placed;
}

}  // namespace recon
