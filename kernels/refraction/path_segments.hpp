#pragma once

#include "kernels/rays/ray_groups.hpp"
#include "kernels/refraction/paths.hpp"

// A bent path's segments are straight, so the straight-ray products apply to them. A Fresnel kernel
// is modelled as a thin ray through a smoothed image: paths are split into bands of similar Fresnel
// radius, and each band has its own smoothing filter.

namespace recon {

/// The parts of paths where l·(L − l)/L, at l along a length of L, lies between two limits. The
/// Fresnel zone's squared radius is that times the wavelength.
struct SegmentBand {
  Paths paths;
  double low, high;

  /// Calls visit(from, to) for each segment of a ray, cut to the band.
  template <class Visit>
  RECON_KERNEL void for_each_segment(Index ray, const Visit& visit) const {
    const double half = 0.5 * paths.length(ray);
    const double outer = std::sqrt(std::fmax(half * (half - 2 * low), 0.0));
    const double inner = std::sqrt(std::fmax(half * (half - 2 * high), 0.0));
    double start = -half;  // from the path's midpoint, as `outer` and `inner` are
    paths.for_each_segment(ray, [&](Point from, Point to) {
      const double length = norm(to - from);
      const auto cut = [&](double first, double last) {
        const double enter = std::fmax(first - start, 0.0);
        const double leave = std::fmin(last - start, length);
        if (leave <= enter) return;
        visit(from + (enter / length) * (to - from), from + (leave / length) * (to - from));
      };
      if (inner > 0) cut(-outer, -inner);
      cut(inner > 0 ? inner : -outer, outer);
      start += length;
    });
  }
};

struct CountPathSegments {
  SegmentBand band;
  Index* counts;

  RECON_KERNEL void operator()(Index ray) const {
    int count = 0;
    band.for_each_segment(ray, [&](Point, Point) { ++count; });
    counts[ray] = count;
  }
};

struct FillPathSegments {
  SegmentBand band;
  const Index* offsets;
  Point* points;
  std::int32_t* ranks;  ///< of the points
  RayEnds* ends;

  RECON_KERNEL void operator()(Index ray) const {
    Index segment = offsets[ray];
    band.for_each_segment(ray, [&](Point from, Point to) {
      if (segment == offsets[ray + 1]) return;  // rounding may differ from the count's
      write(segment++, from, to);
    });
    while (segment < offsets[ray + 1]) write(segment++, {}, {});
  }

  RECON_KERNEL void write(Index segment, Point from, Point to) const {
    const auto first = std::int32_t(2 * segment);
    points[first] = from;
    points[first + 1] = to;
    ranks[first] = first;
    ranks[first + 1] = first + 1;
    ends[segment] = {first, first + 1};
  }
};

/// Adds up the values of each row's segments, on top of what the row holds if `keep`.
struct AddPathSegments {
  const std::int32_t* path_of_row;
  const Index* offsets;
  const float* of_segment;
  bool keep;
  float* of_row;

  RECON_KERNEL void operator()(Index row) const {
    const int path = path_of_row[row];
    float sum = keep ? of_row[row] : 0;
    for (Index i = offsets[path]; i < offsets[path + 1]; ++i) sum += of_segment[i];
    of_row[row] = sum;
  }
};

struct CopyToPathSegments {
  GroupSum of_path;
  const Index* offsets;
  float* of_segment;

  RECON_KERNEL void operator()(Index path) const {
    const float value = of_path(path);
    for (Index i = offsets[path]; i < offsets[path + 1]; ++i) of_segment[i] = value;
  }
};

}  // namespace recon
