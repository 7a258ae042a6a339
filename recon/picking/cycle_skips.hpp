#pragma once

#include <span>

#include "recon/geometry/scan_geometry.hpp"

namespace recon {

struct SkipCounts {
  Index repaired = 0;
  Index rejected = 0;
};

/// Holds each delay against those of the neighbouring elements and of the reverse path. One that
/// they outvote is moved by whole periods if that reconciles it, and else becomes NaN.
SkipCounts repair_skips(const ScanGeometry& geometry, double period, std::span<float> delays,
                        std::span<float> sigmas);

}  // namespace recon
