#include "io/geometry_datasets.hpp"

#include <unordered_map>

#include "io/size_limits.hpp"
#include "kernels/error.hpp"

namespace recon {
namespace {

static_assert(sizeof(Pair) == 2 * sizeof(std::int32_t));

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
  std::vector<Point> points(values.size() / width);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!(std::abs(values[i]) < 1e12)) {
      throw InputError(
          "{}: row {} holds {:g}; every element needs a position, even one that is not used",
          table.where(), i / width, values[i]);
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

void require_in_range(const Part& part, const ScanGeometry& geometry, int first) {
  Pair low{INT32_MAX, INT32_MAX};
  Pair high{};
  for (const Pair pair : geometry.pairs) {
    low = {std::min(low.emitter, pair.emitter), std::min(low.receiver, pair.receiver)};
    high = {std::max(high.emitter, pair.emitter), std::max(high.receiver, pair.receiver)};
  }
  const Index emitters = std::ssize(geometry.emitters);
  const Index receivers = std::ssize(geometry.receivers);
  const auto fits = [&](int from, Index first_column, Index second_column) {
    return std::min(low.emitter, low.receiver) >= from && high.emitter < first_column + from &&
           high.receiver < second_column + from;
  };
  if (fits(first, emitters, receivers)) return;
  throw InputError(
      "{} names emitters {} to {} and receivers {} to {}, but there are {} and {}, counted from "
      "{}; "
      "{}",
      part.where(), low.emitter, high.emitter, low.receiver, high.receiver, emitters, receivers,
      first,
      fits(1, emitters, receivers)       ? "subtract 1, or set input.pairs.count_from to 1"
      : fits(first, receivers, emitters) ? "swap its columns"
                                         : "correct it");
}

void read_pairs(const Part& part, ScanGeometry& geometry) {
  const Arrangement order =
      part.arrange_table({{"pair"}, Axis::of("end", 2)},
                         "a row of emitter and receiver for each measurement would make");
  const Index values = part.array->size(2 * sizeof(std::int32_t));
  if (part.array->type().is_float) {
    const auto whole = [](double value) { return value == std::floor(value); };
    if (!std::ranges::all_of(part.array->values<double>(), whole)) {
      throw InputError("{} holds a fraction or NaN; give whole numbers", part.where());
    }
  }
  geometry.pairs = large_vector<Pair>(values / 2);
  const std::span numbers(reinterpret_cast<std::int32_t*>(geometry.pairs.data()), values);
  part.read(order, numbers);
  const int first =
      int(part.notes.numbers.contains("count_from") ? part.notes.numbers.at("count_from") : 0);
  require_in_range(part, geometry, first);
  if (first == 0) return;
  for (std::int32_t& number : numbers) number -= first;
}

/// Whether the positions and the measurements have one row for each ray.
bool lists_rays(const Parts& parts, const ScanGeometry& geometry) {
  const Index rays = std::ssize(geometry.emitters);
  if (rays < 2 || rays != std::ssize(geometry.receivers)) return false;
  for (const char* key : {"delay", "tof", "signals"}) {
    const Part* const part = parts.find(key);
    if (part == nullptr) continue;
    std::vector<Axis> axes{Axis::of("shot", geometry.shots()), Axis::of("pair", rays)};
    if (std::string_view(key) == "signals") axes.push_back({"time", 2});
    return part->array && !part->native && !arrangements(*part->array, axes).empty();
  }
  return false;
}

/// Leaves each place once, in the order of its first ray, and returns the rays' numbers for them.
std::vector<std::int32_t> merge_repeats(std::vector<Point>& points) {
  const auto hash = [](Point p) {
    const std::hash<double> of;
    return of(p.x) + 3 * of(p.y) + 7 * of(p.z);
  };
  std::unordered_map<Point, std::int32_t, decltype(hash)> known;
  std::vector<std::int32_t> numbers;
  numbers.reserve(points.size());
  for (const Point point : points) {
    numbers.push_back(known.try_emplace(point, known.size()).first->second);
    points[numbers.back()] = point;
  }
  points.resize(known.size());
  return numbers;
}

void pair_up(ScanGeometry& geometry) {
  const std::vector emitters = merge_repeats(geometry.emitters);
  const std::vector receivers = merge_repeats(geometry.receivers);
  for (std::size_t i = 0; i < emitters.size(); ++i)
    geometry.pairs.push_back({emitters[i], receivers[i]});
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
  if (const Part* const part = parts.find("poses")) geometry.poses = read_poses(*part);
  if (const Part* const part = parts.find("slice_z")) geometry.slice_z = read_heights(*part);
  if (!geometry.poses.empty() && !geometry.slice_z.empty()) {
    throw InputError("{} has both /geometry/poses and /geometry/slice_z; keep one", parts.name);
  }
  if (const Part* const part = parts.find("pairs")) {
    read_pairs(*part, geometry);
  } else if (lists_rays(parts, geometry)) {
    pair_up(geometry);
  }
  if (const double count = double(geometry.shots()) * double(geometry.per_shot());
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
  if (geometry.has_shot_axis()) {
    axes.push_back(Axis::of(geometry.poses.empty() ? "slice" : "pose", geometry.shots()));
    axes[0].optional = sharing == Sharing::between_shots;
  }
  if (geometry.pairs.empty()) {
    axes.push_back(Axis::of("emitter", std::ssize(geometry.emitters)));
    axes.push_back(Axis::of("receiver", std::ssize(geometry.receivers)));
  } else {
    axes.push_back(Axis::of("pair", geometry.per_shot()));
  }
  return axes;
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
