#pragma once

#include <optional>
#include <span>
#include <vector>

#include "recon/scan/maps.hpp"

namespace recon {

/// One label of the truth.
struct RegionMetrics {
  int label = 0;
  Index points = 0;
  double truth = 0;  ///< mean
  double mean = 0;
  double deviation = 0;  ///< standard
  int neighbour = 0;     ///< the label that it borders most; its own when there is no other
  double cnr = 0;        ///< contrast to noise, against the neighbour; NaN when there is none

  [[nodiscard]] double bias() const { return mean - truth; }
};

struct MapMetrics {
  std::string name;  ///< of the field
  std::string unit;
  double rmse = 0;
  double ssim = 0;
  double unreached = 0;  ///< the share of the scored points that no ray passes
  std::vector<RegionMetrics> regions;
};

/// Of each field that both the maps and the truth have, the main one first.
using Metrics = std::vector<MapMetrics>;

/// Why `compare` cannot score maps of this many dimensions; null when it can.
const char* obstacle_to_scoring(const Truth& truth, int dimensions);

/// Interpolates the maps linearly onto the truth's points and scores those with a scored label.
/// Off the maps' grid is the reference medium: the truth's if it has one. `coverage` may be empty.
Metrics compare(const Truth& truth, const Maps& maps, std::span<const float> coverage = {});

}  // namespace recon
