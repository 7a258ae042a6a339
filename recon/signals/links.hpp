#pragma once

#include <functional>
#include <vector>

#include "recon/geometry/scan_geometry.hpp"

namespace recon {

/// A measurement between two elements at different places.
struct Link {
  Index at;
  Pair pair;
  double length;
};

/// What is said of elements rests on these: all measurements of a small scan, and of a large one
/// enough for each element, however few of its measurements were recorded.
std::vector<Link> sample_links(const ScanGeometry& geometry,
                               const std::function<bool(Index)>& is_recorded);

}  // namespace recon
