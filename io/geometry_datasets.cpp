#include "io/geometry_datasets.hpp"

#include "io/datasets.hpp"
#include "kernels/error.hpp"

namespace recon {
namespace {

static_assert(sizeof(Pair) == 2 * sizeof(std::int32_t));

/// The number of columns, which must be from `least` to `most`.
Index table_width(const hdf5::Dataset& dataset, Index least, Index most, const char* layout) {
  const hdf5::Shape shape = dataset.shape();
  const auto fits = [&](Index width) { return width >= least && width <= most; };
  if (shape.size() == 2 && shape[0] > 0 && fits(shape[1])) return shape[1];
  const bool transposed = shape.size() == 2 && shape[1] > 0 && fits(shape[0]);
  throw InputError("{} has the shape {}; {} one row of {}", dataset.where(), hdf5::to_string(shape),
                   transposed ? "transpose it, to get" : "it needs", layout);
}

std::vector<Point> read_points(const hdf5::Dataset& dataset, int& dimensions) {
  const int width = int(table_width(dataset, 2, 3, "x, y and perhaps z for each element"));
  if (dimensions != 0 && dimensions != width) {
    throw InputError("{} has {} columns but the emitters have {}; give both the same",
                     dataset.where(), width, dimensions);
  }
  dimensions = width;
  const std::vector<double> values = read_in_our_unit<double>(dataset, Quantity::length);
  std::vector<Point> points(values.size() / width);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!(std::abs(values[i]) < 1e12)) {
      throw InputError(
          "{}: row {} holds {:g}; every element needs a position, even one that is not used",
          dataset.where(), i / width, values[i]);
    }
    points[i / width].at(int(i % width)) = values[i];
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

std::vector<Pose> read_poses(const hdf5::Dataset& dataset) {
  const Index count = std::max<Index>(1, dataset.size() / 16);
  require_shape(dataset, {count, 4, 4}, "a 4 × 4 matrix for each pose would make");
  const double metres = stated_unit(dataset, Quantity::length).scale;
  const std::vector<double> values = dataset.read<double>();
  std::vector<Pose> poses(count);
  for (Index i = 0; i < count; ++i) {
    const double* const m = &values[16 * i];
    poses[i] = {{Point{m[0], m[1], m[2]}, Point{m[4], m[5], m[6]}, Point{m[8], m[9], m[10]}},
                metres * Point{m[3], m[7], m[11]}};
    if (!(norm(Point{m[12], m[13], m[14]}) + std::abs(m[15] - 1) < 1e-6)) {
      throw InputError(
          "{}: the last row of pose {} is not 0 0 0 1; if it holds the shift, transpose each "
          "matrix",
          dataset.where(), i);
    }
    if (!is_rigid(poses[i])) {
      throw InputError("{}: pose {} is not a rigid motion; give a rotation and a finite shift",
                       dataset.where(), i);
    }
  }
  return poses;
}

std::vector<double> read_heights(const hdf5::Dataset& dataset) {
  std::vector<double> heights = read_coordinates(dataset);
  std::vector<double> sorted = heights;
  std::ranges::sort(sorted);
  if (const auto twin = std::ranges::adjacent_find(sorted); twin != sorted.end()) {
    throw InputError(
        "{} holds {:g} m twice; give each slice its own height, and list repeats in /pairs",
        dataset.where(), *twin);
  }
  return heights;
}

void require_in_range(const hdf5::Dataset& dataset, const ScanGeometry& geometry) {
  Pair low{INT32_MAX, INT32_MAX};
  Pair high{};
  for (const Pair pair : geometry.pairs) {
    low = {std::min(low.emitter, pair.emitter), std::min(low.receiver, pair.receiver)};
    high = {std::max(high.emitter, pair.emitter), std::max(high.receiver, pair.receiver)};
  }
  const Index emitters = std::ssize(geometry.emitters);
  const Index receivers = std::ssize(geometry.receivers);
  const int lowest = std::min(low.emitter, low.receiver);
  if (lowest >= 0 && high.emitter < emitters && high.receiver < receivers) return;
  const bool from_one = lowest >= 1 && high.emitter <= emitters && high.receiver <= receivers;
  const bool swapped = lowest >= 0 && high.emitter < receivers && high.receiver < emitters;
  throw InputError(
      "{} names emitters {} to {} and receivers {} to {}, but there are {} and {}, counted from 0; "
      "{}",
      dataset.where(), low.emitter, high.emitter, low.receiver, high.receiver, emitters, receivers,
      from_one  ? "subtract 1"
      : swapped ? "swap its columns"
                : "correct it");
}

void read_pairs(const hdf5::Dataset& dataset, ScanGeometry& geometry) {
  table_width(dataset, 2, 2, "emitter and receiver for each measurement");
  if (dataset.type().is_float) {
    const auto whole = [](double value) { return value == std::floor(value); };
    if (!std::ranges::all_of(dataset.read<double>(), whole)) {
      throw InputError("{} holds a fraction or NaN; give whole numbers", dataset.where());
    }
  }
  const Index values = dataset.size(sizeof(std::int32_t));
  geometry.pairs = large_vector<Pair>(values / 2);
  dataset.read(hdf5::number_type<std::int32_t>, geometry.pairs.data(), values);
  require_in_range(dataset, geometry);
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

ScanGeometry read_geometry(const hdf5::File& file) {
  ScanGeometry geometry{.dimensions = 0};
  geometry.emitters = read_points(file.dataset("/geometry/emitters"), geometry.dimensions);
  geometry.receivers = read_points(file.dataset("/geometry/receivers"), geometry.dimensions);
  if (file.has("/pairs")) read_pairs(file.dataset("/pairs"), geometry);
  if (file.has("/geometry/poses")) geometry.poses = read_poses(file.dataset("/geometry/poses"));
  if (file.has("/geometry/slice_z"))
    geometry.slice_z = read_heights(file.dataset("/geometry/slice_z"));
  if (!geometry.poses.empty() && !geometry.slice_z.empty()) {
    throw InputError("{} has both /geometry/poses and /geometry/slice_z; keep one", file.where());
  }
  return geometry;
}

void write_geometry(const hdf5::File& file, const ScanGeometry& geometry) {
  write_points(file, "/geometry/emitters", geometry.emitters, geometry.dimensions);
  write_points(file, "/geometry/receivers", geometry.receivers, geometry.dimensions);
  if (!geometry.pairs.empty()) write_pairs(file, "/pairs", geometry.pairs);
  if (!geometry.poses.empty()) write_poses(file, geometry.poses);
  if (!geometry.slice_z.empty()) {
    file.write("/geometry/slice_z", geometry.slice_z, {geometry.shots()})
        .set_attribute("units", "m");
  }
}

void write_pairs(const hdf5::File& file, const std::string& name, const std::vector<Pair>& pairs) {
  constexpr hdf5::NumberType type = hdf5::number_type<std::int32_t>;
  file.create_dataset(name, type, {std::ssize(pairs), 2})
      .write(type, pairs.data(), 2 * std::ssize(pairs));
}

}  // namespace recon
