#pragma once

#include "kernels/rays/ray_ends.hpp"
#include "kernels/refraction/eikonal.hpp"
#include "kernels/runtime/reduce.hpp"

// A bent path is a chain of straight segments. Only the knots between the segments are kept.

namespace recon {

struct Knots {
  static constexpr int most = 24;

  float delay;  ///< of the first arrival, in cells at the reference speed
  std::int16_t count;
  std::int16_t failed;  ///< the ray never reached its source, and has no knots
  Place places[most];   ///< on the lattice, from the ray's `to` towards its `from`
};

/// Rays and their knots. The pointers are on the device.
struct Paths {
  Grid lattice;
  const Point* points;
  const RayEnds* ends;
  const Knots* knots;

  /// Calls visit(from, to) for each segment of a ray.
  template <class Visit>
  RECON_KERNEL void for_each_segment(Index ray, const Visit& visit) const {
    const int count = knots[ray].count;
    Point from = points[ends[ray].to];
    for (int i = 0; i <= count; ++i) {
      const Point to = i < count ? point_at(lattice, knots[ray].places[i]) : points[ends[ray].from];
      visit(from, to);
      from = to;
    }
  }

  [[nodiscard]] RECON_KERNEL double length(Index ray) const {
    double sum = 0;
    for_each_segment(ray, [&](Point from, Point to) { sum += norm(to - from); });
    return sum;
  }

  /// By how much the path is longer than the straight line.
  [[nodiscard]] RECON_KERNEL double detour(Index ray) const {
    return length(ray) - norm(points[ends[ray].to] - points[ends[ray].from]);
  }
};

/// The slowness at a lattice's nodes, relative to the reference, from an image of the difference.
struct SampleSlowness {
  static constexpr float least = 0.01F;  ///< the eikonal solver needs a positive slowness

  Grid lattice;
  Grid grid;
  const float* image;
  float reference_speed;
  float* slowness;

  RECON_KERNEL void operator()(const Site& site) const {
    const Place place = place_of(grid, point_at(lattice, converted<float>(site.at)));
    // Nodes just outside the grid repeat its edge, so that rays find no short cut around it.
    const Place beyond = place - confined(place, grid.size);
    const Place reach = converted<float>(lattice.spacing / grid.spacing) + Place{0.5F, 0.5F, 0.5F};
    const bool inside = std::abs(beyond.x) <= reach.x && std::abs(beyond.y) <= reach.y &&
                        std::abs(beyond.z) <= reach.z;
    const float difference = interpolate(place, grid.size, Voxels{image, grid.size}).value;
    slowness[site.index] = inside ? greater(1 + reference_speed * difference, least) : 1;
  }
};

/// A ray, and the place of its source among all sources.
struct SourcedRay {
  std::int32_t ray;
  std::int32_t source;
};

/// Traces a ray back from its receiver along −∇T, by midpoint steps of one cell.
struct TraceKnots {
  static constexpr float tolerance = 0.05F;  ///< cells from a segment to the true ray

  Paths paths;
  eikonal::Fields fields;
  int first_source;  ///< that `fields` holds
  const SourcedRay* rays;
  Knots* knots;

  RECON_KERNEL void operator()(Index i) const {
    const auto [ray, source] = rays[i];
    const Place start = place_of(paths.lattice, paths.points[paths.ends[ray].to]);
    Knots& own = knots[ray];
    own.delay = fields.delay_at(source - first_source, start);
    for (float slack = tolerance; !walk(source - first_source, start, slack, own);) slack *= 2;
  }

 private:
  /// False if the knots do not fit.
  RECON_KERNEL bool walk(int source, Place anchor, float slack, Knots& own) const {
    const Place goal = fields.sources[source].place;
    const int most_steps = 3 * (fields.size.x + fields.size.y + fields.size.z);
    own.count = own.failed = 0;
    Place segment;  // from the anchor, which keeps its precision
    float arc = 0;
    float bulge = 0;  // arc² − |segment|²; the curve is within √bulge / 2 of the segment
    Place step = downhill(source, anchor);
    for (int steps = 0; steps < most_steps; ++steps) {
      const Place here = anchor + segment;
      const bool last = norm(goal - here) <= eikonal::source_radius;
      step = last ? goal - here : downhill(source, here + 0.5F * step);
      const Place next = here + step;
      step = step + (confined(next, fields.size) - next);
      const float stride = norm(step);
      bulge += 2 * (arc * stride - dot(segment, step));
      if (bulge > 4 * slack * slack) {
        if (own.count == Knots::most) return false;
        own.places[own.count++] = anchor = here;
        segment = {};
        arc = bulge = 0;
      }
      if (last) return true;
      segment = segment + step;
      arc += stride;
    }
    own.count = 0;
    own.failed = 1;
    return true;
  }

  [[nodiscard]] RECON_KERNEL Place downhill(int source, Place place) const {
    const Place slope = fields.time_at(source, place).slope;
    return (-1 / greater(norm(slope), 1e-20F)) * slope;
  }
};

/// Adds to each row its path's detour, times a factor.
struct AddDetours {
  Paths paths;
  const std::int32_t* path_of_row;
  double factor;
  float* values;

  RECON_KERNEL void operator()(Index row) const {
    values[row] += float(factor * paths.detour(path_of_row[row]));
  }
};

struct ReadDelays {
  const Knots* knots;
  const std::int32_t* path_of_row;
  float seconds_per_cell;
  float* delays;

  RECON_KERNEL void operator()(Index row) const {
    delays[row] = seconds_per_cell * knots[path_of_row[row]].delay;
  }
};

/// Counts the rows whose rays failed: those with a weight, or all if `weights` is null.
struct CountFailures {
  const Knots* knots;
  const std::int32_t* path_of_row;
  const float* weights;

  RECON_KERNEL Terms<1> operator()(Index row) const {
    return {weights == nullptr || weights[row] > 0 ? float(knots[path_of_row[row]].failed) : 0};
  }
};

}  // namespace recon
