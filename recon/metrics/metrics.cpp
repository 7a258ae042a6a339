#include "recon/metrics/metrics.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "kernels/runtime/error.hpp"
#include "recon/core/statistics.hpp"
#include "recon/scan/resample.hpp"

namespace recon {
namespace {

/// An image and its truth on the same points.
struct Overlay {
  Extent size;
  const std::vector<float>& image;
  const std::vector<float>& truth;
  const std::vector<std::uint16_t>& labels;
  double level;  ///< taken off before squaring, for precision
};

/// Sums over some points, of the image a and the truth b.
struct Moments {
  double count = 0, a = 0, b = 0, aa = 0, bb = 0, ab = 0;

  void add(const Overlay& overlay, Index first, Index last) {
    for (Index at = first; at < last; ++at) {
      if (!std::isfinite(overlay.truth[at])) continue;
      const double x = overlay.image[at] - overlay.level;
      const double y = overlay.truth[at] - overlay.level;
      *this += {1, x, y, x * x, y * y, x * y};
    }
  }
  void operator+=(const Moments& m) {
    *this = {count + m.count, a + m.a, b + m.b, aa + m.aa, bb + m.bb, ab + m.ab};
  }
  [[nodiscard]] double mean() const { return a / count; }
  [[nodiscard]] double variance() const { return std::max(0.0, aa / count - mean() * mean()); }
};

struct Region {
  Moments moments;
  std::map<int, Index> border;  ///< steps along x into each other label
};

using Regions = std::map<int, Region>;

void tally_row(const Overlay& overlay, Index row, Regions& regions) {
  const Index start = row * overlay.size.x;
  const Index end = start + overlay.size.x;
  for (Index first = start, last = start; first < end; first = last) {
    while (last < end && overlay.labels[last] == overlay.labels[first]) ++last;
    Region& region = regions[overlay.labels[first]];
    Moments run;
    run.add(overlay, first, last);
    region.moments += run;
    if (first > start) ++region.border[overlay.labels[first - 1]];
    if (last < end) ++region.border[overlay.labels[last]];
  }
}

Regions tally_regions(const Overlay& overlay) {
  constexpr int parts = 32;  // fixed, so that the sums do not depend on the number of threads
  const Index rows = Index{overlay.size.y} * overlay.size.z;
  std::vector<Regions> partial(parts);
#pragma omp parallel for schedule(dynamic)
  for (int part = 0; part < parts; ++part) {
    for (Index row = rows * part / parts; row < rows * (part + 1) / parts; ++row) {
      tally_row(overlay, row, partial[part]);
    }
  }
  Regions all;
  for (const Regions& part : partial) {
    for (const auto& [label, region] : part) {
      all[label].moments += region.moments;
      for (const auto& [other, steps] : region.border) all[label].border[other] += steps;
    }
  }
  return all;
}

RegionMetrics describe_region(int label, const Regions& regions, double level) {
  const auto& [own, border] = regions.at(label);
  const auto longest = std::ranges::max_element(border, {}, [](auto& side) { return side.second; });
  const int neighbour = border.empty() ? label : longest->first;
  const Moments& other = regions.at(neighbour).moments;
  const double contrast = border.empty() ? NAN : std::abs(own.mean() - other.mean());
  return {label,
          Index(own.count),
          own.b / own.count + level,
          own.mean() + level,
          std::sqrt(own.variance()),
          neighbour,
          contrast == 0 ? 0 : contrast / std::sqrt(own.variance() + other.variance())};
}

/// Wang et al., IEEE Trans. Image Process. 13 (2004) 600, in a box cut off at the edges.
double ssim_around(const Overlay& overlay, Index at, double range) {
  constexpr int reach = 3;
  const Extent n = overlay.size;
  const Extent centre{int(at % n.x), int(at / n.x % n.y), int(at / n.x / n.y)};
  Moments m;
  for (int z = std::max(0, centre.z - reach); z < std::min(n.z, centre.z + reach + 1); ++z) {
    for (int y = std::max(0, centre.y - reach); y < std::min(n.y, centre.y + reach + 1); ++y) {
      const Index row = (Index{z} * n.y + y) * n.x;
      m.add(overlay, row + std::max(0, centre.x - reach),
            row + std::min(n.x, centre.x + reach + 1));
    }
  }
  const double c1 = std::pow(0.01 * range, 2);
  const double c2 = std::pow(0.03 * range, 2);
  const double mean_a = m.a / m.count + overlay.level;
  const double mean_b = m.b / m.count + overlay.level;
  const double freedom = std::max(1.0, m.count - 1);
  const double variances = (m.aa + m.bb - (m.a * m.a + m.b * m.b) / m.count) / freedom;
  const double covariance = (m.ab - m.a * m.b / m.count) / freedom;
  return (2 * mean_a * mean_b + c1) * (2 * covariance + c2) /
         ((mean_a * mean_a + mean_b * mean_b + c1) * (variances + c2));
}

/// The mean over a sample of the scored points; NaN for a uniform truth, which has no structure.
double mean_ssim(const Overlay& overlay) {
  float low = HUGE_VALF;
  float high = -HUGE_VALF;
#pragma omp parallel for simd reduction(min : low) reduction(max : high)
  for (std::size_t at = 0; at < overlay.truth.size(); ++at) {
    low = overlay.truth[at] < low ? overlay.truth[at] : low;
    high = overlay.truth[at] > high ? overlay.truth[at] : high;
  }
  const std::vector<Index> centres = sample_where(volume(overlay.size), [&](Index at) {
    return overlay.labels[at] >= first_scored_label && std::isfinite(overlay.truth[at]);
  });
  if (!(high > low)) return NAN;
  std::vector<double> local(centres.size());
#pragma omp parallel for
  for (std::size_t i = 0; i < centres.size(); ++i) {
    local[i] = ssim_around(overlay, centres[i], high - low);
  }
  return std::accumulate(local.begin(), local.end(), 0.0) / double(local.size());
}

MapMetrics score(const Field& field, const Overlay& overlay) {
  const Regions regions = tally_regions(overlay);
  MapMetrics metrics{.name = field.name, .unit = field.unit, .ssim = mean_ssim(overlay)};
  Moments scored;
  for (const auto& [label, region] : regions) {
    if (label < first_scored_label || region.moments.count == 0) continue;
    scored += region.moments;
    metrics.regions.push_back(describe_region(label, regions, overlay.level));
  }
  metrics.rmse = std::sqrt(std::max(scored.aa - 2 * scored.ab + scored.bb, 0.0) / scored.count);
  return metrics;
}

/// Of a sample of the scored points. Rays may be further apart than voxels, so a point counts as
/// reached if one passes within two voxels. Without `coverage`, the whole grid does.
double unreached_share(const Truth& truth, const Axes& axes, std::span<const float> coverage) {
  constexpr Index reach = 2;
  const Extent n = truth.maps.axes.size();
  const std::vector<Index> points =
      sample_where(volume(n), [&](Index at) { return truth.labels[at] >= first_scored_label; });
  const auto is_unreached = [&](Index at) {
    const Vec3<Index> place{at % n.x, at / n.x % n.y, at / n.x / n.y};
    Vec3<Index> first;
    Vec3<Index> last;
    for (int axis = 0; axis < 3; ++axis) {
      const std::vector<double>& centres = axes.centres[axis];
      const double position = truth.maps.axes.centres[axis][place[axis]];
      if (centres.size() > 1 && (position < centres.front() || position > centres.back()))
        return true;
      const Index above = std::ranges::lower_bound(centres, position) - centres.begin();
      first.at(axis) = std::max<Index>(0, above - reach);
      last.at(axis) = std::min(above + reach, std::ssize(centres));
    }
    for (Index z = first.z; !coverage.empty() && z < last.z; ++z) {
      for (Index y = first.y; y < last.y; ++y) {
        const auto row =
            coverage.subspan((z * axes.size().y + y) * axes.size().x + first.x, last.x - first.x);
        if (std::ranges::max(row) > 0) return false;
      }
    }
    return !coverage.empty();
  };
  return double(std::ranges::count_if(points, is_unreached)) / double(points.size());
}

}  // namespace

const char* obstacle_to_scoring(const Truth& truth, int dimensions) {
  if (truth.maps.axes.dimensions != dimensions) {
    return dimensions == 2 ? "/truth is 3D but the result is 2D"
                           : "/truth is 2D but the result is 3D";
  }
  const auto scored = [](std::uint16_t label) { return label >= first_scored_label; };
  return std::ranges::any_of(truth.labels, scored) ? nullptr : "/truth/labels holds none from 2 up";
}

Metrics compare(const Truth& truth, const Maps& maps, std::span<const float> coverage) {
  if (const char* obstacle = obstacle_to_scoring(truth, maps.axes.dimensions)) {
    throw InputError("{}", obstacle);
  }
  const double unreached = unreached_share(truth, maps.axes, coverage);
  Metrics metrics;
  for (const Field& field : maps.fields) {
    const Field* const known = truth.maps.find(field.name);
    if (known == nullptr) continue;
    const double outside = known->outside > 0 ? known->outside : field.outside;
    const std::vector<float> image = resample(field.values, maps.axes, truth.maps.axes, outside);
    metrics.push_back(
        score(field, {truth.maps.axes.size(), image, known->values, truth.labels, outside}));
    metrics.back().unreached = unreached;
  }
  return metrics;
}

}  // namespace recon
