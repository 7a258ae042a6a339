#pragma once

#include <string>
#include <vector>

#include "recon/core/observer.hpp"
#include "recon/scan/layout.hpp"
#include "recon/scan/scan.hpp"
#include "recon/simulation/arrays.hpp"

namespace recon::testing {

/// Exact times through a uniform medium, whose speed the scan does not state.
inline Scan uniform_scan(ScanGeometry geometry, double speed = 1500) {
  const Layout layout(geometry);
  Scan scan{.geometry = std::move(geometry)};
  for (Index at = 0; at < layout.slots() * layout.slices(); ++at) {
    scan.readings.tof.push_back(float(layout.length(at % layout.slots()) / speed));
  }
  return scan;
}

/// Two vertical lines of elements.
inline ScanGeometry boreholes(int elements, double apart, double depth) {
  ScanGeometry geometry;
  for (int i = 0; i < elements; ++i) {
    geometry.emitters.push_back({0, depth * i / (elements - 1)});
    geometry.receivers.push_back({apart, depth * i / (elements - 1)});
  }
  return geometry;
}

/// Collects what its observer is warned of.
struct Warnings {
  std::vector<std::string> all;
  Observer observer{.warn = [this](const std::string& message) { all.push_back(message); }};
};

}  // namespace recon::testing
