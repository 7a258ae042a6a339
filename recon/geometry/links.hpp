#pragma once

#include <functional>
#include <span>

#include "recon/geometry/scan_geometry.hpp"

namespace recon {

/// A measurement between two elements at different places.
struct Link {
  Index at;
  Pair pair;
  double length;
};

/// What is said of elements rests on these: all measurements of a small scan, and of a large one
/// `per_element` for each element, however few of its measurements were recorded.
std::vector<Link> sample_links(const ScanGeometry& geometry,
                               const std::function<bool(Index)>& is_recorded,
                               Index per_element = 48);

/// Links with a finite value each.
struct LinkValues {
  std::vector<Link> links;
  std::vector<double> values;

  LinkValues(std::span<const Link> candidates, const std::function<double(const Link&)>& value);
};

/// Calls visit(measurement, pair) on all threads.
template <class Visit>
void for_each_measurement(const ScanGeometry& geometry, const Visit& visit) {
  const Index per_position = geometry.per_position();
  const Index count = geometry.positions() * per_position;
#pragma omp parallel for if (count > 32768)
  for (Index at = 0; at < count; ++at) visit(at, geometry.pair(at % per_position));
}

}  // namespace recon
