#include "recon/waves/relaxation.hpp"

#include <algorithm>

#include "recon/waves/leapfrog.hpp"
#include "recon/waves/small_fit.hpp"

namespace recon {
namespace {

using std::numbers::pi;

// The poles that are tried are 1 − rate·(the angle a step of the pulse's centre), with rates in
// even ratios. A pole under `lowest_pole` would ring at the Nyquist frequency.
constexpr int rates = 48;
constexpr double slowest_rate = 0.003;
constexpr double lowest_pole = -0.3;
/// A process slower than about 1/Q could relax a cell's stiffness to less than nothing.
constexpr double slowest_rate_per_loss = 1.5;

/// The change in c², in units of 2α/k at the law's frequency, by the relations of Kramers and
/// Kronig (Waters, Mobley and Miller 2005).
std::complex<double> power_law(double ratio, double power) {
  const double rise = std::pow(ratio, power - 1);
  const double dispersion =
      std::abs(power - 1) < 1e-6 ? 2 / pi * std::log(ratio) : std::tan(pi * power / 2) * (1 - rise);
  return {dispersion, rise};
}

std::complex<double> process(double pole, double angle) {
  return 1.0 / (std::polar(1.0, angle) - pole);
}

}  // namespace

Relaxation Relaxation::fit(const AbsorptionLaw& law, const Pulse& pulse, double time_step,
                           double strongest_loss) {
  const double slowest = std::clamp(slowest_rate_per_loss * strongest_loss, slowest_rate, 0.5) *
                         leapfrog_angle(pulse.centre(), time_step);
  const auto pole = [&](int i) {
    return 1 - slowest * std::pow((1 - lowest_pole) / slowest, double(i) / (rates - 1));
  };
  struct Target {
    double angle;
    std::complex<double> value;
    double weight;
  };
  std::vector<Target> targets;
  for (const auto [frequency, energy] : pulse.band()) {
    targets.push_back({leapfrog_angle(frequency, time_step),
                       power_law(frequency / law.frequency, law.power),
                       frequency * std::sqrt(energy)});
  }

  // For given poles, the gains and the unrelaxed c² are linear. A negative gain would amplify.
  Relaxation best{{pole(0), pole(rates - 1)}, {0, 1}};
  double least = HUGE_VAL;
  for (int i = 0; i < rates; ++i) {
    for (int j = 0; j < i; ++j) {
      const std::array poles{pole(i), pole(j)};
      SmallFit<3> fit;
      for (const auto& [angle, value, weight] : targets) {
        const std::complex<double> a = -process(poles[0], angle);
        const std::complex<double> b = -process(poles[1], angle);
        fit.add({a.real(), b.real(), 1}, value.real(), weight);
        fit.add({a.imag(), b.imag(), 0}, value.imag(), weight);
      }
      const std::array<double, 3> x = fit.solution();
      if (x[0] < 0 || x[1] < 0 || !(fit.residual() < least)) continue;
      least = fit.residual();
      best = {poles, {x[0], x[1]}};
    }
  }
  return best;
}

std::complex<double> Relaxation::response(double angle) const {
  return gains[0] * process(poles[0], angle) + gains[1] * process(poles[1], angle);
}

}  // namespace recon
