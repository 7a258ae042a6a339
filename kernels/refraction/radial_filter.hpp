#pragma once

#include <functional>

#include "kernels/geometry/grid.hpp"
#include "kernels/runtime/array.hpp"
#include "kernels/runtime/launch.hpp"

namespace recon {

/// A low-pass filter that is the same in all directions, as a Chebyshev series in the grid's
/// Laplacian. The edges reflect, so it keeps constants and is its own adjoint.
class RadialFilter {
 public:
  /// `response` takes a squared wavenumber in 1/m², and is 1 at 0.
  RadialFilter(const Grid& grid, const std::function<double(double)>& response);

  /// `image` is an address on the device.
  [[nodiscard]] Array<float> operator()(Device device, const float* image) const;

 private:
  Extent size_;
  Vec3<float> couplings_;
  std::vector<float> series_;
};

/// A step of Clenshaw's recurrence: older = coefficient·image + factor·M·newer − older, where M is
/// the identity plus the Laplacian, scaled to eigenvalues from −1 to 1.
struct FilterStep {
  Extent stride;
  Vec3<float> couplings;
  float coefficient, factor;
  const float* image;
  const float* newer;
  float* older;

  RECON_KERNEL void operator()(const Site& site) const {
    const float* const here = newer + site.index;
    const auto pull = [&](int axis) {
      return couplings[axis] * (here[site.has_previous[axis] ? -stride[axis] : 0] +
                                here[site.has_next[axis] ? stride[axis] : 0] - 2 * *here);
    };
    older[site.index] = coefficient * image[site.index] +
                        factor * (*here + pull(0) + pull(1) + pull(2)) - older[site.index];
  }
};

}  // namespace recon
