#pragma once

#include "kernels/geometry/grid.hpp"
#include "kernels/runtime/arithmetic.hpp"

namespace recon {

/// A position on a grid, in cells from the centre of its first voxel.
using Place = Vec3<float>;

template <class To, class From>
RECON_KERNEL Vec3<To> converted(Vec3<From> v) {
  return {To(v.x), To(v.y), To(v.z)};
}

RECON_KERNEL Point first_centre(const Grid& grid) { return grid.corner() + 0.5 * grid.spacing; }

RECON_KERNEL Place place_of(const Grid& grid, Point point) {
  return converted<float>((point - first_centre(grid)) / grid.spacing);
}

RECON_KERNEL Point point_at(const Grid& grid, Place place) {
  return first_centre(grid) + converted<double>(place) * grid.spacing;
}

RECON_KERNEL Place confined(Place place, Extent size) {
  return {clamped(place.x, 0, float(size.x - 1)), clamped(place.y, 0, float(size.y - 1)),
          clamped(place.z, 0, float(size.z - 1))};
}

struct Interpolated {
  float value;
  Place slope;  ///< per cell
};

/// Linear interpolation of value_at(Extent) between the voxels around a place.
template <class ValueAt>
RECON_KERNEL Interpolated interpolate(Place place, Extent size, const ValueAt& value_at) {
  const Place inside = confined(place, size);
  const auto below = [](float x, int count) {
    return int(x) - (int(x) > 0 && int(x) + 1 == count);
  };
  const Extent low{below(inside.x, size.x), below(inside.y, size.y), below(inside.z, size.z)};
  const Extent high = low + Extent{size.x > 1, size.y > 1, size.z > 1};
  const Place part = inside - converted<float>(low);

  const auto blend = [&](const Interpolated& a, const Interpolated& b, int axis) {
    Interpolated between{a.value + part[axis] * (b.value - a.value),
                         a.slope + part[axis] * (b.slope - a.slope)};
    between.slope.at(axis) = b.value - a.value;
    return between;
  };
  const auto row = [&](int y, int z) {
    return blend({value_at(Extent{low.x, y, z})}, {value_at(Extent{high.x, y, z})}, 0);
  };
  const auto plane = [&](int z) { return blend(row(low.y, z), row(high.y, z), 1); };
  return size.z > 1 ? blend(plane(low.z), plane(high.z), 2) : plane(0);
}

/// An image's values by voxel, as `interpolate` takes them.
struct Voxels {
  const float* values;
  Extent size;

  RECON_KERNEL float operator()(Extent at) const {
    return values[(Index{at.z} * size.y + at.y) * size.x + at.x];
  }
};

}  // namespace recon
