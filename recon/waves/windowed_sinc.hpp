#pragma once

#include <cmath>
#include <numbers>

namespace recon {

/// sinc(x) under a Kaiser window that ends at ±radius. A larger `shape` gives less ripple and a
/// wider transition around half a cycle per unit of x.
inline double windowed_sinc(double x, int radius, double shape) {
  if (std::abs(x) >= radius) return 0;
  const auto bessel_i0 = [](double square) {
    double sum = 1;
    double term = 1;
    for (int k = 1; term > 1e-10 * sum; ++k) sum += term *= square / (4 * k * k);
    return sum;
  };
  const double angle = std::numbers::pi * x;
  return (x == 0 ? 1 : std::sin(angle) / angle) *
         bessel_i0(shape * shape * (1 - x * x / (radius * radius))) / bessel_i0(shape * shape);
}

}  // namespace recon
