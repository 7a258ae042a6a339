#pragma once

#include <array>
#include <complex>

#include "kernels/waves/step.hpp"
#include "recon/waves/medium.hpp"
#include "recon/waves/pulse.hpp"

namespace recon {

/// Relaxation processes that stand for a power law over a pulse's band (Emmerich and Korn 1987).
/// They are fitted as the recursive filters that a step applies, so the time step adds no error.
struct Relaxation {
  std::array<double, waves::relaxation_processes> poles{};
  std::array<double, waves::relaxation_processes> gains{};

  /// `strongest_loss` is the largest 1/Q that they will serve.
  static Relaxation fit(const AbsorptionLaw& law, const Pulse& pulse, double time_step,
                        double strongest_loss);

  /// Σ gain/(z − pole) at z = exp(i·angle). A cell's c² is its unrelaxed one less its loss times
  /// this.
  [[nodiscard]] std::complex<double> response(double angle) const;
};

}  // namespace recon
