#pragma once

#include "kernels/solvers/common.hpp"
#include "kernels/solvers/gradient.hpp"

// The steps of textbook Chambolle-Pock on the default solver's objective, as its baseline.

namespace recon::benchmarks {

struct DataDualStep {
  const float* data;
  float step, threshold;
  const float* projection;
  float* dual;

  RECON_KERNEL void operator()(Index i) const {
    dual[i] =
        clamped((dual[i] + step * (projection[i] - data[i])) / (1 + step), -threshold, threshold);
  }
};

template <int Dimensions>
struct FluxDualStep {
  Gradient<Dimensions> gradient;
  float step, penalty;
  const float* extrapolated;
  float* flux;

  RECON_KERNEL void operator()(const Site& site) const {
    auto value = gradient.of(extrapolated, site);
    for (int axis = 0; axis < Dimensions; ++axis) {
      value[axis] = gradient.component(flux, site, axis) + step / penalty * value[axis];
    }
    for (int axis = 0; axis < Dimensions; ++axis) {
      gradient.component(flux, site, axis) = value[axis] / greater(gradient.length(value), 1);
    }
  }
};

template <int Dimensions>
struct PrimalStep {
  Gradient<Dimensions> gradient;
  float step, penalty;
  const float* back_projection;
  const float* flux;
  float* image;
  float* extrapolated;

  RECON_KERNEL void operator()(const Site& site) const {
    const float change =
        -step * (back_projection[site.index] + penalty * gradient.adjoint(flux, site));
    extrapolated[site.index] = image[site.index] + 2 * change;
    image[site.index] += change;
  }
};

struct HuberLoss {
  const float* projection;
  const float* data;
  float threshold;

  RECON_KERNEL Terms<1> operator()(Index i) const {
    const float size = std::abs(projection[i] - data[i]);
    return {lesser(size, threshold) * (size - 0.5F * lesser(size, threshold))};
  }
};

}  // namespace recon::benchmarks
