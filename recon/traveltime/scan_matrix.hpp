#pragma once

#include <vector>

#include "recon/rays/ray_operator.hpp"
#include "recon/scan/scan.hpp"
#include "recon/settings.hpp"

namespace recon {

/// A scan's system matrix, with what its rows and columns stand for.
struct ScanMatrix {
  HostMatrix csr;
  Axes axes;
  std::vector<Pair> pairs;
  std::vector<Index> measurement;  ///< each row's place in the scan's flattened times
};

/// A row for each finite time between two distinct points, in the scan's order, whatever its value.
ScanMatrix scan_matrix(Scan scan, const Settings& settings);

}  // namespace recon
