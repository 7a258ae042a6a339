#include "io/files/geometry_datasets.hpp"

#include "io/arrays/size_limits.hpp"
#include "io/files/pair_datasets.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

constexpr const char* row_per_element = "a row of x, y and perhaps z for each element would make";

/// Outside recon's own files, a table that fits one way only tells how to read the other.
std::vector<Axis> axes_of_points(const Part& emitters, const Part& receivers) {
  std::vector<Axis> axes{{"element"}, {"coordinate", 2, 3}};
  for (const Part* const table : {&emitters, &receivers}) {
    const std::vector<Arrangement> orders = table->candidates(axes);
    if (orders.size() == 1 && !table->native)
      axes[1] = Axis::of("coordinate", orders[0].lengths[1]);
  }
  return axes;
}

std::vector<Point> read_points(const Part& table, const std::vector<Axis>& axes, int& dimensions) {
  const Arrangement order = table.arrange_table(axes, row_per_element);
  const int width = int(order.lengths[1]);
  if (dimensions != 0 && dimensions != width) {
    throw InputError("{} has {} columns but the emitters have {}; give both the same",
                     table.where(), width, dimensions);
  }
  dimensions = width;
  std::ignore = table.array->size(sizeof(double) + sizeof(Point));
  const std::vector<double> values = table.read<double>(order, Quantity::length);
  const auto wild = std::ranges::find_if_not(values, [](double x) { return std::abs(x) < 1e12; });
  if (wild != values.end()) {
    throw InputError(
        "{}: row {} holds {:g}; every element needs a position, even one that is not used",
        table.where(), (wild - values.begin()) / width, *wild);
  }
  std::vector<Point> points = large_vector<Point>(values.size() / width);
  for (const double* row = values.data(); Point & point : points) {
    point = {row[0], row[1], width == 3 ? row[2] : 0};
    row += width;
  }
  return points;
}

bool is_rigid(const Pose& pose) {
  const auto& [a, b, c] = pose.rotation;
  const Point normal{a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
  const double error =
      std::abs(norm(a) - 1) + std::abs(norm(b) - 1) + std::abs(dot(a, b)) + norm(c - normal);
  return error < 2e-3 && norm(pose.shift) < 1e12;
}

std::vector<Pose> read_poses(const Part& part) {
  const Index count = std::max<Index>(1, part.array->size(2 * sizeof(double)) / 16);
  const Arrangement order =
      part.arrange({Axis::of("pose", count), Axis::of("row", 4), Axis::of("column", 4)},
                   "a 4 × 4 matrix for each pose would make");
  const double metres = part.unit(Quantity::length).scale;
  const std::vector<double> values = part.read<double>(order, Quantity::plain);
  std::vector<Pose> poses(count);
  for (Index i = 0; i < count; ++i) {
    const double* const m = &values[16 * i];
    poses[i] = {{Point{m[0], m[1], m[2]}, Point{m[4], m[5], m[6]}, Point{m[8], m[9], m[10]}},
                metres * Point{m[3], m[7], m[11]}};
    if (!(norm(Point{m[12], m[13], m[14]}) + std::abs(m[15] - 1) < 1e-6)) {
      throw InputError(
          "{}: the last row of pose {} is not 0 0 0 1; if it holds the shift, transpose each "
          "matrix",
          part.where(), i);
    }
    if (!is_rigid(poses[i])) {
      throw InputError("{}: pose {} is not a rigid motion; give a rotation and a finite shift",
                       part.where(), i);
    }
  }
  return poses;
}

std::vector<double> read_heights(const Part& part) {
  std::vector<double> heights = part.read_list(Quantity::length);
  std::vector<double> sorted = heights;
  std::ranges::sort(sorted);
  if (const auto twin = std::ranges::adjacent_find(sorted); twin != sorted.end()) {
    throw InputError(
        "{} holds {:g} m twice; give each slice its own height, and list repeats in /pairs",
        part.where(), *twin);
  }
  return heights;
}

void write_points(const hdf5::File& file, const char* name, const std::vector<Point>& points,
                  int dimensions) {
  std::vector<double> values;
  for (const Point point : points) {
    for (int axis = 0; axis < dimensions; ++axis) values.push_back(point[axis]);
  }
  file.write(name, values, {std::ssize(points), dimensions}).set_attribute("units", "m");
}

void write_poses(const hdf5::File& file, const std::vector<Pose>& poses) {
  std::vector<double> values;
  for (const Pose& pose : poses) {
    for (int axis = 0; const Point row : pose.rotation) {
      values.insert(values.end(), {row.x, row.y, row.z, pose.shift[axis++]});
    }
    values.insert(values.end(), {0, 0, 0, 1});
  }
  file.write("/geometry/poses", values, {std::ssize(poses), 4, 4});
}

}  // namespace

ScanGeometry read_geometry(const Parts& parts) {
  const Part& emitters = parts.require("emitters");
  const Part& receivers = parts.require("receivers");
  const std::vector<Axis> axes = axes_of_points(emitters, receivers);
  ScanGeometry geometry{.dimensions = 0};
  geometry.emitters = read_points(emitters, axes, geometry.dimensions);
  geometry.receivers = read_points(receivers, axes, geometry.dimensions);
  if (const Part* const part = parts.find("nominal.emitters")) {
    geometry.nominal_emitters = read_points(*part, axes, geometry.dimensions);
    geometry.nominal_receivers =
        read_points(parts.require("nominal.receivers"), axes, geometry.dimensions);
    if (geometry.nominal_emitters.size() != geometry.emitters.size() ||
        geometry.nominal_receivers.size() != geometry.receivers.size())
      throw InputError(
          "{}: /nominal and /geometry differ in their numbers of elements; remove /nominal",
          parts.name);
  }
  if (const Part* const part = parts.find("poses")) geometry.poses = read_poses(*part);
  if (const Part* const part = parts.find("slice_z")) geometry.slice_z = read_heights(*part);
  if (!geometry.poses.empty() && !geometry.slice_z.empty()) {
    throw InputError("{} has both /geometry/poses and /geometry/slice_z; keep one", parts.name);
  }
  read_pairs(parts, geometry);
  if (const double count = double(geometry.positions()) * double(geometry.per_position());
      count > most_measurements) {
    throw InputError(
        "{}: the geometry makes {:.3g} measurements, over the limit of {:.3g}; list "
        "those that were taken in /pairs, or split the scan",
        parts.name, count, double(most_measurements));
  }
  return geometry;
}

std::vector<Axis> measurement_axes(const ScanGeometry& geometry, Sharing sharing) {
  std::vector<Axis> axes;
  if (geometry.has_position_axis()) {
    axes.push_back(Axis::of(geometry.poses.empty() ? "slice" : "pose", geometry.positions()));
    axes[0].optional = sharing == Sharing::between_positions;
  }
  if (geometry.pairs.empty()) {
    axes.push_back(Axis::of("emitter", std::ssize(geometry.emitters)));
    axes.push_back(Axis::of("receiver", std::ssize(geometry.receivers)));
  } else {
    axes.push_back(Axis::of("pair", geometry.per_position()));
  }
  return axes;
}

void write_geometry(const hdf5::File& file, const ScanGeometry& geometry) {
  write_points(file, "/geometry/emitters", geometry.emitters, geometry.dimensions);
  write_points(file, "/geometry/receivers", geometry.receivers, geometry.dimensions);
  if (!geometry.nominal_emitters.empty()) {
    write_points(file, "/nominal/emitters", geometry.nominal_emitters, geometry.dimensions);
    write_points(file, "/nominal/receivers", geometry.nominal_receivers, geometry.dimensions);
  }
  if (!geometry.pairs.empty()) write_pairs(file, "/pairs", geometry.pairs);
  if (!geometry.poses.empty()) write_poses(file, geometry.poses);
  if (!geometry.slice_z.empty()) {
    file.write("/geometry/slice_z", geometry.slice_z, {geometry.positions()})
        .set_attribute("units", "m");
  }
}

}  // namespace recon
