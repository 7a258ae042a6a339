#pragma once

// Exact fields in double precision, sharing nothing with the engine: a point source in a uniform
// fluid, and what a fluid cylinder or sphere at the origin scatters of it (Morse and Ingard 1968,
// chapter 8; Anderson 1950). Waves are exp(i(ωt − kx)).

#include <cmath>
#include <complex>
#include <functional>
#include <numbers>
#include <span>
#include <vector>

#include "kernels/geometry/vec3.hpp"

namespace recon::testing {

using Complex = std::complex<double>;

/// A fluid whose attenuation is a power of frequency, with its causal dispersion.
struct Fluid {
  double speed = 1500;     ///< m/s at `frequency`
  double attenuation = 0;  ///< dB/(cm·MHz) at `frequency`
  double density = 1000;
  double power = 1;
  double frequency = 1e6;

  [[nodiscard]] Complex wavenumber(double hertz) const {
    using std::numbers::pi;
    const double ratio = hertz / frequency;
    const double nepers = attenuation * frequency / 1e6 * 100 / 8.685889638;
    const double lag = power == 1 ? -2 / pi * ratio * std::log(ratio)
                                  : std::tan(pi * power / 2) * (std::pow(ratio, power) - ratio);
    return {2 * pi * hertz / speed + nepers * lag, -nepers * std::pow(ratio, power)};
  }
};

/// The outgoing Hankel functions of orders 0 … count − 1: cylindrical in 2D and spherical in 3D.
inline std::vector<Complex> hankels(int dimensions, double x, int count) {
  const Complex wave = std::polar(1 / x, -x);
  std::vector<Complex> h = dimensions == 2
                               ? std::vector<Complex>{{j0(x), -y0(x)}, {j1(x), -y1(x)}}
                               : std::vector{Complex(0, 1) * wave, Complex(-1, 1 / x) * wave};
  for (int n = 1; n + 1 < count; ++n) h.push_back((2 * n + dimensions - 2) / x * h[n] - h[n - 1]);
  return h;
}

/// J′/J of the regular Bessel functions, by the recurrence downwards.
inline std::vector<Complex> log_derivatives(int dimensions, Complex z, int count) {
  std::vector<Complex> values(count);
  Complex ratio = 0;  // J(n + 1)/J(n)
  for (int n = count + int(std::abs(z)) + 40; n >= 0; --n) {
    if (n < count) values[n] = double(n) / z - ratio;
    ratio = 1.0 / (double(2 * n + dimensions - 2) / z - ratio);
  }
  return values;
}

inline Complex green(int dimensions, double k, double distance) {
  const Complex h = hankels(dimensions, k * distance, 2)[0];
  return Complex(0, dimensions == 2 ? -0.25 : -k / (4 * std::numbers::pi)) * h;
}

struct Scatterer {
  int dimensions;
  double radius;
  Fluid inside;
  Fluid around;

  [[nodiscard]] Complex scattered(double hertz, Point from, Point to) const {
    const double k = around.wavenumber(hertz).real();
    const Complex k_inside = inside.wavenumber(hertz);
    const double x = k * radius;
    const int count = int(x + 4 * std::cbrt(x)) + 12;
    const std::vector<Complex> surface = hankels(dimensions, x, count + 1);
    const std::vector<Complex> source = hankels(dimensions, k * norm(from), count);
    const std::vector<Complex> receiver = hankels(dimensions, k * norm(to), count);
    const std::vector<Complex> outer = log_derivatives(dimensions, x, count);
    const std::vector<Complex> inner = log_derivatives(dimensions, k_inside * radius, count);
    const double cosine = std::clamp(dot(from, to) / (norm(from) * norm(to)), -1.0, 1.0);
    const Complex wronskian(0, dimensions == 2 ? -2 / (std::numbers::pi * x) : -1 / (x * x));
    Complex sum;
    for (int n = 0; n < count; ++n) {
      const Complex hankel_slope = n / x - surface[n + 1] / surface[n];
      const Complex bessel = wronskian / (surface[n] * (hankel_slope - outer[n]));
      // Pressure and its gradient over the density are continuous.
      const Complex wanted = inner[n] * k_inside / k * (around.density / inside.density);
      const Complex coefficient =
          -bessel / surface[n] * (outer[n] - wanted) / (hankel_slope - wanted);
      const double angular = dimensions == 2 ? (n == 0 ? 1 : 2) * std::cos(n * std::acos(cosine))
                                             : (2 * n + 1) * std::legendre(n, cosine);
      sum += coefficient * source[n] * receiver[n] * angular;
    }
    return Complex(0, dimensions == 2 ? -0.25 : -k / (4 * std::numbers::pi)) * sum;
  }
};

/// The manual's pulse, exp(−τ²/2σ²)·sin(2πfτ) with τ = t − 4σ, through a frequency response.
struct GaussianSource {
  double frequency = 1e6;
  double bandwidth = 0.6;

  [[nodiscard]] double width() const {
    return 2.3548 / (2 * std::numbers::pi * bandwidth * frequency);
  }

  [[nodiscard]] std::vector<double> trace(int samples, double rate,
                                          const std::function<Complex(double)>& response) const {
    using std::numbers::pi;
    const auto bell = [&](double hertz) {
      return std::exp(-2 * std::pow(pi * width() * hertz, 2));
    };
    const double step = rate / samples / 3;
    std::vector<double> values(samples);
    for (int line = 0; line * step < frequency * (1 + 2 * bandwidth); ++line) {
      const double f = (line + 0.5) * step;
      Complex term = Complex(0, -step * width() * std::sqrt(2 * pi)) * response(f) *
                     (bell(f - frequency) - bell(f + frequency)) *
                     std::polar(1.0, -8 * pi * f * width());
      const Complex turn = std::polar(1.0, 2 * pi * f / rate);
      for (double& value : values) {
        value += term.real();
        term *= turn;
      }
    }
    return values;
  }
};

/// Sums of squares of traces and of their errors.
struct Misfit {
  double errors = 0;
  double squares = 0;

  template <class Trace>
  Misfit& add(const Trace& trace, std::span<const double> exact) {
    for (std::size_t t = 0; t < exact.size(); ++t) {
      errors += std::pow(trace[t] - exact[t], 2);
      squares += exact[t] * exact[t];
    }
    return *this;
  }
  [[nodiscard]] double relative() const { return std::sqrt(errors / squares); }
};

}  // namespace recon::testing
