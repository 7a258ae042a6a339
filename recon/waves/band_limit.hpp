#pragma once

#include <functional>

#include "recon/waves/medium.hpp"
#include "recon/waves/wave_grid.hpp"

namespace recon {

/// An object with sharp surfaces, which may lie anywhere between cells.
struct SharpObject {
  Box bounds;  ///< outside them lies the surrounding material
  /// Lists what the line from one point to another crosses. Called from several threads at once.
  std::function<void(Point from, Point to, std::vector<Stretch>&)> cross;
};

/// The object on a grid, without the staircase: its compressibility and the logarithm of its
/// density are low-pass filtered at the grid's Nyquist limit, so that it scatters waves of four
/// cells or more as the sharp object does (Mittet 2017).
Medium band_limit(const SharpObject& object, const Material& around, const AbsorptionLaw& law,
                  const WaveGrid& grid);

}  // namespace recon
