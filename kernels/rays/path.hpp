#pragma once

#include <cmath>

#include "kernels/geometry/grid.hpp"
#include "kernels/runtime/arithmetic.hpp"

// A straight ray is followed along its major axis, the one on which it passes the most voxels. Each
// layer of voxels across that axis is a slab, with coordinates u and v. Within one slab a ray
// touches at most 2 × 2 voxels, its footprint, which has a closed form: any slab of any ray can be
// worked on alone.

namespace recon {

RECON_KERNEL int u_axis(int major) { return major == 0 ? 1 : 0; }
RECON_KERNEL int v_axis(int major) { return major == 2 ? 1 : 2; }

/// The part of a ray inside the grid, in voxels from the grid's corner.
struct GridChord {
  Point from;
  Point to;
  double length = 0;  ///< in metres; 0 for a ray that misses
};

/// How far, in voxels, rounding may have moved a point that was meant to lie on a boundary.
inline constexpr double boundary_slack = 1e-9;

RECON_KERNEL GridChord clip(const Grid& grid, Point from, Point to) {
  const Point start = (from - grid.corner()) / grid.spacing;
  const Point step = (to - from) / grid.spacing;
  double enter = 0;
  double leave = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const double size = grid.size[axis];
    if (std::abs(step[axis]) < boundary_slack) {
      if (start[axis] < -boundary_slack || start[axis] > size + boundary_slack) return {};
      continue;
    }
    const double low = -start[axis] / step[axis];
    const double high = (size - start[axis]) / step[axis];
    enter = std::fmax(enter, std::fmin(low, high));
    leave = std::fmin(leave, std::fmax(low, high));
  }
  if ((leave - enter) * norm(step) < boundary_slack) return {};
  return {start + enter * step, start + leave * step, (leave - enter) * norm(to - from)};
}

/// Ties within rounding go to the first axis, so that a diagonal ray and its reverse agree.
template <class T>
RECON_KERNEL int major_axis(Vec3<T> step) {
  const auto dominates = [&](int a, int b) {
    return std::abs(step[a]) * (1 + 1e-9) >= std::abs(step[b]);
  };
  return dominates(0, 1) && dominates(0, 2) ? 0 : dominates(1, 2) ? 1 : 2;
}

/// u = u0 + t·du and v = v0 + t·dv, where t runs along the major axis.
struct ExactLine {
  float u0, v0, du, dv;

  // A fused multiply-add rounds alike in every kernel, so all agree on which voxel this is.
  [[nodiscard]] RECON_KERNEL float u(float t) const { return std::fma(t, du, u0); }
  [[nodiscard]] RECON_KERNEL float v(float t) const { return std::fma(t, dv, v0); }
};

/// A line through the centre of voxel (slab, u, v), with slopes in units of 2^-31.
struct VoxelLine {
  std::int32_t du, dv;
  std::int16_t slab, u, v;
};

/// A ray as a model has traced it. Its 32 bytes are one memory transaction on a GPU.
struct alignas(32) Path {
  union {
    ExactLine exact;
    VoxelLine snapped;
  };
  float enter;   ///< along the major axis, in voxels
  float leave;   ///< equal to `enter` for a ray that misses
  float weight;  ///< metres of ray in a whole slab
  std::int16_t axis;
  std::int16_t backwards;  ///< whether the ray runs from `leave` to `enter`

  [[nodiscard]] RECON_KERNEL int first_slab() const { return static_cast<int>(enter); }
  [[nodiscard]] RECON_KERNEL int end_slab() const { return static_cast<int>(std::ceil(leave)); }

  /// Where the ray enters and leaves one slab.
  [[nodiscard]] RECON_KERNEL float enters(int slab) const { return greater(float(slab), enter); }
  [[nodiscard]] RECON_KERNEL float leaves(int slab) const { return lesser(float(slab) + 1, leave); }
};

/// The path that follows a chord exactly.
RECON_KERNEL Path exact_path(const GridChord& chord) {
  const Point step = chord.to - chord.from;
  const int axis = major_axis(step);
  const double du = step[u_axis(axis)] / step[axis];
  const double dv = step[v_axis(axis)] / step[axis];
  Path path{};
  path.exact = {float(chord.from[u_axis(axis)] - du * chord.from[axis]),
                float(chord.from[v_axis(axis)] - dv * chord.from[axis]), float(du), float(dv)};
  path.enter = float(std::fmax(0.0, std::fmin(chord.from[axis], chord.to[axis])));
  path.leave = float(std::fmax(chord.from[axis], chord.to[axis]));
  if (!(path.leave > path.enter)) return {};
  path.weight = float(chord.length / (path.leave - path.enter));
  path.axis = std::int16_t(axis);
  path.backwards = step[axis] < 0;
  return path;
}

/// The size of a slab, in voxels.
struct Plane {
  float width, height;

  RECON_KERNEL Plane(Extent size, int major)
      : width(float(size[u_axis(major)])), height(float(size[v_axis(major)])) {}
};

/// Voxel (u + i % 2, v + i / 2) of a slab holds share[i] of the path's weight. Voxel (u, v) is in
/// the grid and moves monotonically along the ray; the others may be outside, with a share of 0.
template <int Voxels>
struct Footprint {
  int u, v;
  float share[Voxels];
};

}  // namespace recon
