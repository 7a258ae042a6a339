#pragma once

#include "kernels/runtime/arithmetic.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/waves/absorbing_edge.hpp"

// One leapfrog step of the acoustic wave equation. The field is u = p·√(ρ₀/ρ), for which density
// becomes a potential q = √ρ ∇²(1/√ρ) (Bergmann 1946). With lengths in cells and time in steps,
//
//     w = ∇²u − q·u
//     next = 2u − previous + courant²·w − loss·(r₁ + r₂)
//     r ← pole·r + gain·w       for each of two relaxation processes, which absorb and disperse.

namespace recon::waves {

inline constexpr int relaxation_processes = 2;

template <class P>
struct Derivatives {
  P first;
  P second;
};

/// Central differences, by distance from the centre.
struct StencilWeights {
  float second[stencil_radius + 1];
  float first[stencil_radius + 1];

  template <int Axis, class P, class Field>
  [[nodiscard]] RECON_KERNEL Derivatives<P> along(const Field& u) const {
    Derivatives<P> sums{P::all(0), second[0] * u(0, 0)};
    for (int d = 1; d <= stencil_radius; ++d) {
      sums.first = sums.first + first[d] * (u(Axis, d) - u(Axis, -d));
      sums.second = sums.second + second[d] * (u(Axis, d) + u(Axis, -d));
    }
    return sums;
  }
};

/// The part of the grid that differs from the surroundings. Its arrays hold the cells of `block`.
struct ObjectRegion {
  Block block;
  const float* courant2;   ///< (c·dt/h)²
  const float* potential;  ///< null for a uniform density
  const float* loss;       ///< null without absorption
  float* memory;           ///< r: [shot][process][cell]
  float pole[relaxation_processes];
  float gain[relaxation_processes];
};

/// A ball around a shot's sources, in cells.
struct Origin {
  Vec3<float> centre;
  float radius;
};

/// first <= i < last.
struct CellRange {
  int first;
  int last;
};

struct Step {
  Lattice lattice;
  int shots;
  const float* now;
  float* next;  ///< holds the previous field, and is overwritten
  StencilWeights weights;
  float courant2;  ///< of the surroundings
  ObjectRegion object;
  AbsorbingEdge edge;
  const Origin* origins;  ///< by shot
  bool backwards;   ///< a schedule may then start at the end, which the last step left in the cache
  float travelled;  ///< cells; farther than this from its origin a shot is still at rest

  [[nodiscard]] bool varies_in_speed_only() const {
    return object.potential == nullptr && object.loss == nullptr;
  }

  /// The cells of a row that the wave may have reached.
  [[nodiscard]] RECON_KERNEL CellRange reached(int shot, int y, int z) const {
    const auto [centre, radius] = origins[shot];
    const Vec3<float> away{0, float(y) - centre.y, float(z) - centre.z};
    const float square = (radius + travelled) * (radius + travelled) - dot(away, away);
    if (square < 0) return {0, 0};
    const float half = std::sqrt(square);
    return {int(greater(centre.x - half, 0)),
            int(lesser(centre.x + half + 1, float(lattice.size.x)))};
  }

  /// Advances the Pack of cells that starts at `at`, whose place in the field is `index`.
  /// u(axis, d) gives the present field d cells along an axis from them. NearEdge may be false
  /// where none of them lies in an absorbing layer.
  template <int Dimensions, bool SpeedOnly, bool NearEdge, class P, class Field>
  RECON_KERNEL void advance(int shot, Extent at, Index index, const Field& u) const {
    // The loads come first, so that a GPU waits for all of them at once.
    const bool inside = object.block.contains(at);
    const bool absorbs = !SpeedOnly && inside && object.loss != nullptr;
    const Index cell = object.block.index(at);
    const Index cells = volume(object.block.size);
    const auto memory = [&](int process) {
      return object.memory + (shot * relaxation_processes + process) * cells + cell;
    };
    const P zero = P::all(0);
    const P previous = P::load(next + index);
    const P speed = inside ? P::load(object.courant2 + cell) : P::all(courant2);
    const P potential = !SpeedOnly && inside && object.potential != nullptr
                            ? P::load(object.potential + cell)
                            : zero;
    const P loss = absorbs ? P::load(object.loss + cell) : zero;
    const P r[relaxation_processes] = {absorbs ? P::load(memory(0)) : zero,
                                       absorbs ? P::load(memory(1)) : zero};

    Derivatives<P> x = weights.along<0, P>(u);
    Derivatives<P> y = weights.along<1, P>(u);
    Derivatives<P> z{zero, zero};
    if constexpr (Dimensions == 3) z = weights.along<2, P>(u);
    if constexpr (NearEdge) {
      edge.stretch<0>(lattice.size, shot, at, x.first, x.second);
      edge.stretch<1>(lattice.size, shot, at, y.first, y.second);
      if constexpr (Dimensions == 3) edge.stretch<2>(lattice.size, shot, at, z.first, z.second);
    }
    P w = x.second + y.second;
    if constexpr (Dimensions == 3) w = w + z.second;
    if constexpr (!SpeedOnly) w = w - potential * u(0, 0);
    P result = 2.0F * u(0, 0) - previous + speed * w;
    if (absorbs) {
      result = result - loss * (r[0] + r[1]);
      (object.pole[0] * r[0] + object.gain[0] * w).store(memory(0));
      (object.pole[1] * r[1] + object.gain[1] * w).store(memory(1));
    }
    result.store(next + index);
  }
};

/// Calls schedule.operator()<Dimensions, SpeedOnly>() with the values that fit a step.
template <class Schedule>
void with_variant(const Step& step, const Schedule& schedule) {
  const bool flat = step.lattice.dimensions == 2;
  if (step.varies_in_speed_only()) {
    return flat ? schedule.template operator()<2, true>() : schedule.template operator()<3, true>();
  }
  return flat ? schedule.template operator()<2, false>() : schedule.template operator()<3, false>();
}

void run(Device device, const Step& step);
void run_on_cuda(int device, const Step& step);

}  // namespace recon::waves
