#pragma once

#include "kernels/rays/path.hpp"

namespace recon {

/// The exact length of ray in each voxel. Siddon, Medical Physics 12(2), 1985; here slab by slab,
/// in each of which the ray crosses at most one boundary along u and one along v.
template <int Dimensions>
struct Siddon {
  static constexpr const char* name = "siddon";
  static constexpr int voxels = Dimensions == 2 ? 2 : 4;
  static constexpr bool reciprocal = true;

  static RECON_KERNEL Path trace(const GridChord& chord, Extent /*size*/) {
    return exact_path(chord);
  }

  static RECON_KERNEL Footprint<voxels> footprint(const Path& path, int slab, Plane plane) {
    const ExactLine& line = path.exact;
    const float enter = path.enters(slab);
    const float leave = path.leaves(slab);
    const float part = leave - enter;
    const Crossing u = crossing(line.u(enter), line.u(leave), plane.width);
    if constexpr (Dimensions == 2) {
      return {u.below, 0, {part * (1 - u.beyond), part * u.beyond}};
    } else {
      const Crossing v = crossing(line.v(enter), line.v(leave), plane.height);
      // The two stretches beyond a boundary lie at the same end of the slab or at opposite ends.
      const float same_end = (line.du < 0) == (line.dv < 0) ? 1 : 0;
      const float opposite = 1 - same_end;
      const auto overlap = [&](float a, float b, float nested) {
        return part * greater(nested * lesser(a, b), a - (1 - b));
      };
      return {
          u.below,
          v.below,
          {overlap(1 - u.beyond, 1 - v.beyond, same_end), overlap(u.beyond, 1 - v.beyond, opposite),
           overlap(v.beyond, 1 - u.beyond, opposite), overlap(u.beyond, v.beyond, same_end)}};
    }
  }

 private:
  struct Crossing {
    int below;
    float beyond;  ///< the fraction of the way that lies in voxel `below` + 1
  };

  static RECON_KERNEL Crossing crossing(float from, float to, float size) {
    const float low = lesser(from, to);
    const float high = lesser(greater(from, to), size);
    const Whole whole = round_down(clamped(low, 0, size - 1));
    const float past = greater(high - (whole.value + 1), 0);
    return {whole.index, lesser(quotient(past, greater(high - low, 1e-30F)), 1)};
  }
};

}  // namespace recon
