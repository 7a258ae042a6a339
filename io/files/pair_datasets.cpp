#include "io/files/pair_datasets.hpp"

#include <unordered_map>

#include "kernels/error.hpp"

namespace recon {
namespace {

static_assert(sizeof(Pair) == 2 * sizeof(std::int32_t));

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
      "{}; {}",
      part.where(), low.emitter, high.emitter, low.receiver, high.receiver, emitters, receivers,
      first,
      fits(1, emitters, receivers)       ? "subtract 1, or set input.pairs.count_from to 1"
      : fits(first, receivers, emitters) ? "swap its columns"
                                         : "correct it");
}

void read_listed(const Part& part, ScanGeometry& geometry) {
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

}  // namespace

void read_pairs(const Parts& parts, ScanGeometry& geometry) {
  if (const Part* const part = parts.find("pairs")) return read_listed(*part, geometry);
  if (lists_rays(parts, geometry)) pair_up(geometry);
}

void write_pairs(const hdf5::File& file, const std::string& name, const std::vector<Pair>& pairs) {
  constexpr hdf5::NumberType type = hdf5::number_type<std::int32_t>;
  file.create_dataset(name, type, {std::ssize(pairs), 2})
      .write(type, pairs.data(), 2 * std::ssize(pairs));
}

}  // namespace recon
