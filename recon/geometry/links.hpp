#pragma once

#include <functional>
#include <span>

#include "recon/geometry/scan_geometry.hpp"

namespace recon {

enum Role : std::uint8_t { as_emitter, as_receiver };
inline constexpr std::array roles{as_emitter, as_receiver};

auto& element_of(auto& pair, Role role) {
  return role == as_emitter ? pair.emitter : pair.receiver;
}
auto& of_role(auto& both, Role role) { return role == as_emitter ? both.emitters : both.receivers; }

/// A number for each measurement of a scan; NaN where there is none.
using ValueAt = std::function<double(Index)>;

/// A measurement between two elements at different places.
struct Link {
  Index at;
  Pair pair;
  double length;
};

/// A sample for statistics of the elements: all links of a small scan, and of a large one about
/// `per_element` recorded ones for each element.
std::vector<Link> sample_links(const ScanGeometry& geometry,
                               const std::function<bool(Index)>& is_recorded,
                               Index per_element = 48);

/// Links with a finite value each.
struct LinkValues {
  std::vector<Link> links;
  std::vector<double> values;

  LinkValues(std::span<const Link> candidates, std::span<const double> their_values);
  /// Of those that sample_links chooses.
  LinkValues(const ScanGeometry& geometry, const ValueAt& value, Index per_element = 48);
};

std::vector<double> values_at(std::span<const Link> links, const ValueAt& value);

/// In s, along the median link at `speed`.
double crossing_time(std::span<const Link> links, double speed);

/// The geometry of a single position, in the array's own coordinates.
inline ScanGeometry one_position(const ScanGeometry& geometry) {
  return {geometry.dimensions, geometry.emitters, geometry.receivers, geometry.pairs};
}

/// Calls visit(measurement, pair) on all threads.
template <class Visit>
void for_each_measurement(const ScanGeometry& geometry, const Visit& visit) {
  const Index per_position = geometry.per_position();
  const Index count = geometry.positions() * per_position;
#pragma omp parallel for if (count > 8192)
  for (Index at = 0; at < count; ++at) visit(at, geometry.pair(at % per_position));
}

}  // namespace recon
