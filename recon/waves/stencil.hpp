#pragma once

#include "kernels/waves/step.hpp"
#include "recon/waves/pulse.hpp"

namespace recon {

/// Nine-point differences. The second derivative is fitted to the band in use (Holberg 1987).
struct Stencil {
  waves::StencilWeights weights;

  /// For the least error in the phase of a pulse that needs `crossing` seconds to cross a cell.
  static Stencil fit(const Pulse& pulse, double crossing);

  /// What the second derivative makes of k², for a wave of k radians a cell.
  [[nodiscard]] double squared_wavenumber(double k) const;

  /// Radians for each cell of travel: the RMS over the pulse's energy, in the worst direction.
  [[nodiscard]] double phase_error(const Pulse& pulse, double crossing) const;
};

}  // namespace recon
