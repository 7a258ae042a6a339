#pragma once

#include <cstdint>

#include "kernels/geometry/interpolate.hpp"
#include "kernels/runtime/reduce.hpp"

// The eikonal equation |∇T| = n on a lattice of unit cells, by fast sweeping (Zhao, Mathematics of
// Computation 74, 2005) with second-order upwind differences. T is split into n(source)·distance,
// whose kink at the source is known exactly, and a smooth remainder, the excess, which is solved
// for (Luo and Qian, Journal of Scientific Computing 52, 2012). Neighbouring sources form a group
// that is swept in step, one to a lane of a vector or a warp.

namespace recon::eikonal {

/// The excess of a node that no wave has reached. Its square is still finite.
inline constexpr float unreached = 1e15F;

/// Ghost nodes around the lattice. They stay unreached, so no stencil needs a bounds check.
inline constexpr int margin = 2;

/// Within this many cells of the source, rays count as straight.
inline constexpr float source_radius = 2;

struct FieldSource {
  Place place;
  float slowness;
};

/// The fields of some groups of sources. The pointers are on the device.
struct Fields {
  Extent size;
  int lanes;
  const float* slowness;   ///< of each node, without the margin
  const double* extremes;  ///< the largest slowness and the largest speed
  FieldSource* sources;    ///< whole groups
  float* excess;           ///< by group, then node, then lane
  std::uint8_t* active;    ///< by group, then node: the last sweep that must visit it

  [[nodiscard]] RECON_KERNEL Extent padding() const {
    return {margin, margin, size.z > 1 ? margin : 0};
  }
  [[nodiscard]] RECON_KERNEL Index nodes() const { return volume(size + 2 * padding()); }
  [[nodiscard]] RECON_KERNEL Extent stride() const {
    const Extent padded = size + 2 * padding();
    return {1, padded.x, padded.x * padded.y};
  }
  [[nodiscard]] RECON_KERNEL Index node(Index group, Extent at) const {
    return group * nodes() + dot(at + padding(), stride());
  }

  /// T − distance: the delay behind unit slowness, computed without cancellation.
  [[nodiscard]] RECON_KERNEL float delay_at(int source, Place place) const {
    const FieldSource from = sources[source];
    return (from.slowness - 1) * norm(place - from.place) + excess_at(source, place).value;
  }

  [[nodiscard]] RECON_KERNEL Interpolated excess_at(int source, Place place) const {
    const float* const own = excess + node(source / lanes, {}) * lanes + source % lanes;
    const Extent step = stride();
    return interpolate(place, size, [&](Extent at) { return own[Index{dot(at, step)} * lanes]; });
  }

  /// The travel time from a source, in cells at unit slowness, and its gradient.
  [[nodiscard]] RECON_KERNEL Interpolated time_at(int source, Place place) const {
    const FieldSource from = sources[source];
    const float distance = norm(place - from.place);
    const Interpolated rest = excess_at(source, place);
    return {from.slowness * distance + rest.value,
            quotient(from.slowness, greater(distance, 1e-6F)) * (place - from.place) + rest.slope};
  }
};

struct ReadTimes {
  Fields fields;
  int source;
  float* times;

  RECON_KERNEL void operator()(const Site& site) const {
    times[site.index] = fields.time_at(source, converted<float>(site.at)).value;
  }
};

struct SlownessAndSpeed {
  const float* slowness;

  RECON_KERNEL Terms<2> operator()(Index i) const { return {slowness[i], 1 / slowness[i]}; }
};

/// Gives each source its slowness and activates the node beside it.
struct Seed {
  Fields fields;

  RECON_KERNEL void operator()(Index group) const {
    for (int lane = 0; lane < fields.lanes; ++lane) {
      FieldSource& source = fields.sources[group * fields.lanes + lane];
      source.slowness =
          interpolate(source.place, fields.size, Voxels{fields.slowness, fields.size}).value;
      fields.active[fields.node(group, converted<int>(confined(source.place, fields.size)))] = 1;
    }
  }
};

/// Along one axis, the upwind derivative of T is √weight·(excess − level), if that is positive.
struct Upwind {
  float level;
  float weight;
};

/// From the side that `step` leads to; `slope` is that of the known part of T, away from that side.
RECON_KERNEL Upwind one_side(const float* excess, Index step, float slope) {
  const float near = excess[step];
  const float far = excess[2 * step];
  // Second order where the wave reached `far` before `near`, blending into first order elsewhere.
  const float order = clamped(0.5F + 5 * (near - far + slope), 0, 0.5F);
  const float gain = 1 + order;
  return {near + quotient(order * (near - far) - slope, gain), gain * gain};
}

RECON_KERNEL Upwind upwind(const float* excess, Index step, float slope) {
  const Upwind before = one_side(excess, -step, slope);
  const Upwind after = one_side(excess, step, -slope);
  return {lesser(before.level, after.level),
          before.level < after.level ? before.weight : after.weight};
}

/// Godunov's upwind update: the excess u at which Σ weight·max(u − level, 0)² = slowness².
template <class... Axes>
RECON_KERNEL float solve_node(float slowness, Axes... axes) {
  float lowest = INFINITY;
  ((lowest = lesser(lowest, axes.level)), ...);
  const auto term = [](Upwind axis, float excess) {
    const float gap = greater(excess - axis.level, 0);
    return axis.weight * gap * gap;
  };
  float a = 0;
  float b = 0;
  float c = -slowness * slowness;
  // An axis takes part if the sum is still too small at its level; so nothing needs sorting.
  const auto add = [&](Upwind axis) {
    const float weight = (term(axes, axis.level) + ...) < slowness * slowness ? axis.weight : 0;
    const float level = axis.level - lowest;
    a += weight;
    b += weight * level;
    c += weight * level * level;
  };
  (add(axes), ...);
  return lowest + quotient(b + std::sqrt(greater(b * b - a * c, 0)), a);
}

/// One pass over the nodes that are active, towards one corner of the lattice.
template <int Dimensions>
class Sweep {
 public:
  /// The limit on sweeps: `active` holds sweep numbers in a byte.
  static constexpr int most = 254;

  /// `number` counts from 1. Directions follow a Gray code, which reverses one axis at a time.
  RECON_KERNEL Sweep(const Fields& fields, int number) : fields_(fields), number_(number) {
    const int corner = (number - 1) % (1 << Dimensions);
    const int code = corner ^ corner >> 1;
    direction_ = {1 - 2 * (code & 1), 1 - (code & 2), 1 - (code & 4) / 2};
    // In cells. The excess scales with the range of slowness, and so does the tolerance.
    const float contrast = slowest_ - float(1 / fields.extremes[1]);
    // Second-order updates can oscillate, so the tolerance doubles with each round of directions.
    tolerance_ =
        clamped(3e-3F * contrast, 1e-5F, 2e-4F) * std::exp2(float((number - 1) >> Dimensions));
  }

  /// The node that is `steps` from the corner where the sweep starts.
  [[nodiscard]] RECON_KERNEL Extent at(Extent steps) const {
    const Extent back = fields_.size - Extent{1, 1, 1} - steps;
    return {direction_.x > 0 ? steps.x : back.x, direction_.y > 0 ? steps.y : back.y,
            direction_.z > 0 ? steps.z : back.z};
  }

  [[nodiscard]] RECON_KERNEL bool is_active(Index i) const { return fields_.active[i] >= number_; }

  [[nodiscard]] RECON_KERNEL float slowness(Extent at) const {
    return Voxels{fields_.slowness, fields_.size}(at);
  }

  /// Updates one lane of a node from its neighbours; true if it moved by more than the tolerance.
  RECON_KERNEL bool update(float* excess, Extent at, float slowness, FieldSource source) const {
    const Place away = converted<float>(at) - source.place;
    const float distance = norm(away);
    const Place slope = quotient(source.slowness, greater(distance, 1)) * away;
    const auto along = [&](int axis) {
      return upwind(excess, Index{stride_[axis]} * fields_.lanes, slope[axis]);
    };
    const float swept = Dimensions == 2 ? solve_node(slowness, along(0), along(1))
                                        : solve_node(slowness, along(0), along(1), along(2));
    const float straight = 0.5F * distance * (slowness - source.slowness);
    // Fermat's bound: the straight ray at the slowest speed. It makes a uniform medium exact.
    const float latest = distance * (slowest_ - source.slowness);
    // Arithmetic in place of a branch, so that the CPU's loop vectorises.
    const float beyond = distance < source_radius ? 0 : 1;
    const float value = straight + beyond * (lesser(swept, latest) - straight);
    const bool changed = std::abs(value - *excess) > tolerance_;
    *excess = value;
    return changed;
  }

  /// Activates a node's neighbours: those ahead in this sweep, those behind in the next.
  RECON_KERNEL void activate_neighbours(Index node) const {
    for (int axis = 0; axis < Dimensions; ++axis) {
      const int ahead = direction_[axis] * stride_[axis];
      fields_.active[node + ahead] = std::uint8_t(number_);
      fields_.active[node - ahead] = std::uint8_t(number_ + 1);
    }
  }

 private:
  Fields fields_;
  int number_;
  Extent stride_ = fields_.stride();
  float slowest_ = float(fields_.extremes[0]);
  Extent direction_;
  float tolerance_;
};

}  // namespace recon::eikonal
