#include "io/files/pair_datasets.hpp"

#include <bit>
#include <unordered_map>

#include "kernels/runtime/error.hpp"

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
  for (const char* key : measurement_keys) {
    const Part* const part = parts.find(key);
    if (part == nullptr) continue;
    std::vector<Axis> axes{Axis::of("shot", geometry.positions()), Axis::of("pair", rays)};
    if (std::string_view(key) == "signals") axes.push_back({"time", 2});
    return part->array && !part->native && !arrangements(*part->array, axes).empty();
  }
  return false;
}

/// Leaves each place once, in the order of its first ray, and numbers that end of the rays.
void merge_repeats(std::vector<Point>& points, std::vector<Pair>& pairs, std::int32_t Pair::*end) {
  const auto hash = [](Point p) {
    const auto bits = [](double x) { return std::bit_cast<std::uint64_t>(x + 0.0); };  // not −0
    return bits(p.x) + 0x9e3779b97f4a7c15 * (bits(p.y) + 0x9e3779b97f4a7c15 * bits(p.z));
  };
  std::unordered_map<Point, std::int32_t, decltype(hash)> known;
  for (std::size_t ray = 0; ray < points.size(); ++ray) {
    pairs[ray].*end = known.try_emplace(points[ray], known.size()).first->second;
    points[pairs[ray].*end] = points[ray];
  }
  points.resize(known.size());
  points.shrink_to_fit();
}

void pair_up(ScanGeometry& geometry) {
  geometry.pairs = large_vector<Pair>(geometry.emitters.size());
  merge_repeats(geometry.emitters, geometry.pairs, &Pair::emitter);
  merge_repeats(geometry.receivers, geometry.pairs, &Pair::receiver);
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
