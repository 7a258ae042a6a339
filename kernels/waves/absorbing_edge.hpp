#pragma once

#include "kernels/waves/lattice.hpp"

// A perfectly matched layer (Berenger 1994) with a frequency shift α (Kuzuoglu and Mittra 1996).
// It stretches an axis by s = 1 + σ(x)/(iω + α), which turns ∂²u into
//
//     (1/s) ∂((1/s) ∂u) = (∂²u − (s'/s) ∂u) / s².
//
// In the second form each division by s is a recursive filter within one cell, so the layer needs
// no pass of its own. The filters use the trapezoidal rule, which leaves the stable step as it is.

namespace recon::waves {

/// The thickness of the layer, in cells.
inline constexpr int edge_cells = 12;

/// Along its axis, a layer's arrays hold the first and the last row_multiple cells of the grid.
inline constexpr int edge_slots = 2 * row_multiple;
inline constexpr int edge_filters = 3;

/// The same for every axis, by slot.
struct alignas(16) EdgeProfile {
  float damping[edge_slots];  ///< σ·dt/2
  float slope[edge_slots];    ///< its derivative, per cell
  float scale[edge_slots];    ///< 1/(1 + damping)
};

/// The cells that the filters of one axis are kept for.
RECON_KERNEL Extent edge_size(Extent size, int axis) {
  size.at(axis) = edge_slots;
  return size;
}

struct AbsorbingEdge {
  const EdgeProfile* profile;
  float decay;       ///< exp(−α·dt)
  float* memory[3];  ///< by axis: [shot][filter][edge_size]

  /// Whether any of `width` cells from `at` on lies in the layers of an axis of `count` cells.
  static RECON_KERNEL bool covers(int at, int width, int count) {
    return at < edge_cells || at + width > count - edge_cells;
  }

  /// Within the layers of an axis, stretches the second derivative and advances the filters.
  template <int Axis, class P>
  RECON_KERNEL void stretch(Extent size, int shot, Extent at, const P& first, P& second) const {
    if (!covers(at[Axis], Axis == 0 ? P::width : 1, size[Axis])) return;
    if (at[Axis] >= row_multiple) at.at(Axis) += edge_slots - size[Axis];
    const Block slots{{}, edge_size(size, Axis)};
    const Index count = volume(slots.size);
    float* const kept = memory[Axis] + shot * edge_filters * count + slots.index(at);
    const P before[edge_filters] = {P::load(kept), P::load(kept + count),
                                    P::load(kept + 2 * count)};
    const auto by_slot = [&](const float* values) {
      return Axis == 0 ? P::load(values + at.x) : P::all(values[at[Axis]]);
    };
    const P damping = by_slot(profile->damping);
    const P scale = by_slot(profile->scale);

    // y = x/s solves y + damping·(before + y) = x, in which before + y is the integral of y.
    const auto divide = [&](const P& x, int filter) {
      const P y = scale * (x - damping * before[filter]);
      (decay * (before[filter] + y) + y).store(kept + filter * count);
      return y;
    };
    const P gradient_term = by_slot(profile->slope) * (before[0] + divide(first, 0));
    second = divide(divide(second - gradient_term, 1), 2);
  }
};

}  // namespace recon::waves
