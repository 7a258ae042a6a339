#include "recon/waves/stencil.hpp"

#include <algorithm>
#include <numbers>

#include "recon/waves/small_fit.hpp"

namespace recon {
namespace {

using std::numbers::pi;
using waves::stencil_radius;

/// From along an axis to the diagonal; symmetry gives the rest.
constexpr int directions = 7;

/// So that the weak ends of the band are not left to chance.
constexpr double least_energy = 1e-3;

/// The weight at distance d adds this times itself to k².
double term(int d, double k) { return 2 - 2 * std::cos(d * k); }

/// A wave's radians a cell along x and y.
std::array<double, 2> components(double k, int direction) {
  const double angle = pi / 4 * direction / (directions - 1);
  return {k * std::cos(angle), k * std::sin(angle)};
}

}  // namespace

Stencil Stencil::fit(const Pulse& pulse, double crossing) {
  SmallFit<stencil_radius> fit;
  for (const auto [frequency, energy] : pulse.band()) {
    const double k = 2 * pi * frequency * crossing;
    for (int direction = 0; direction < directions; ++direction) {
      const auto [kx, ky] = components(k, direction);
      std::array<double, stencil_radius> terms{};
      for (int d = 1; d <= stencil_radius; ++d) terms[d - 1] = term(d, kx) + term(d, ky);
      fit.add(terms, k * k, std::sqrt(energy + least_energy) / k);
    }
  }
  Stencil stencil{{.first = {0, 4.0F / 5, -1.0F / 5, 4.0F / 105, -1.0F / 280}}};
  double sum = 0;
  for (int d = 1; const double weight : fit.solution())
    sum += stencil.weights.second[d++] = float(weight);
  stencil.weights.second[0] = float(-2 * sum);
  return stencil;
}

double Stencil::squared_wavenumber(double k) const {
  double sum = 0;
  for (int d = 1; d <= stencil_radius; ++d) sum += weights.second[d] * term(d, k);
  return sum;
}

double Stencil::phase_error(const Pulse& pulse, double crossing) const {
  std::array<double, directions> squares{};
  for (const auto [frequency, energy] : pulse.band()) {
    const double k = 2 * pi * frequency * crossing;
    for (int direction = 0; direction < directions; ++direction) {
      const auto [kx, ky] = components(k, direction);
      const double error = std::sqrt(squared_wavenumber(kx) + squared_wavenumber(ky)) - k;
      squares[direction] += energy * error * error;
    }
  }
  return std::sqrt(std::ranges::max(squares));
}

}  // namespace recon
