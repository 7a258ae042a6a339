#include "recon/calibration/time_offset.hpp"

#include <fmt/core.h>

#include "recon/core/statistics.hpp"
#include "recon/scan/reference_medium.hpp"

namespace recon {
namespace {

constexpr std::size_t fewest_per_group = 30;
/// Relative to the lengths. Across less, a line cannot be followed down to no distance.
constexpr double least_span = 0.1;
/// Relative to the times. A smaller offset does no harm.
constexpr double least_offset = 3e-4;

struct TimedRay {
  double length;
  double time;
};

std::vector<TimedRay> shortest_quarter(const std::vector<float>& tof,
                                       const ScanGeometry& geometry) {
  std::vector<TimedRay> rays;
  const auto length = [&](Index at) { return geometry.length(at); };
  const auto usable = [&](Index at) { return is_time(tof[at]) && length(at) > 0; };
  for (const Index at : sample_where(std::ssize(tof), usable))
    rays.push_back({length(at), tof[at]});
  std::ranges::sort(rays, {}, &TimedRay::length);
  rays.resize(rays.size() / 4);
  return rays;
}

template <class Value>
double median_of(std::span<const TimedRay> rays, const Value& value) {
  std::vector<double> values(rays.size());
  std::ranges::transform(rays, values.begin(), value);
  return median(std::move(values));
}

/// Tukey's resistant line: time = offset + slowness · length, from three groups of rays.
struct TimeLine {
  double offset = 0;
  double slowness = 0;
  double bend = 0;     ///< how far the middle group lies off it
  double scatter = 0;  ///< of single rays about it
  double length = 0;   ///< in the middle
  double span = 0;     ///< between the outer groups

  explicit TimeLine(std::span<const TimedRay> rays) {
    const std::size_t third = rays.size() / 3;
    const auto residual = [this](TimedRay ray) {
      return ray.time - offset - slowness * ray.length;
    };
    length = rays[rays.size() / 2].length;
    span = rays.last(third)[third / 2].length - rays[third / 2].length;
    if (span < least_span * length) return;
    for (int pass = 0; pass < 6; ++pass) {
      slowness +=
          (median_of(rays.last(third), residual) - median_of(rays.first(third), residual)) / span;
    }
    offset = median_of(rays.first(third), residual);
    bend = median_of(rays.subspan(third, third), residual);
    scatter = 1.48 * median_of(rays, [&](TimedRay ray) { return std::abs(residual(ray)); });
  }

  [[nodiscard]] bool shows_offset() const {
    return std::abs(offset) >
           std::max({least_offset * slowness * length, 4 * scatter, 50 * std::abs(bend)});
  }
};

/// A medium that changes towards the middle also feigns an offset, but at another speed.
bool fits_the_medium(const TimeLine& line, double stated_speed) {
  constexpr double coldest_water = 1400;
  constexpr double fastest_water = 1560;
  const double speed =
      stated_speed > 0 ? stated_speed : std::clamp(1 / line.slowness, coldest_water, fastest_water);
  return 2 * line.length * std::abs(line.slowness - 1 / speed) < std::abs(line.offset);
}

}  // namespace

double find_time_offset(const Scan& scan, const std::vector<float>& tof, const Observer& observer) {
  const std::vector<TimedRay> rays = shortest_quarter(tof, scan.geometry);
  if (rays.size() < 3 * fewest_per_group) return 0;
  const TimeLine line(rays);
  if (!line.shows_offset()) return 0;

  const bool is_sure = fits_the_medium(line, stated_reference(scan).speed);
  observer.warn(fmt::format(
      "the shortest rays of /tof fit {:.5g} m/s and a time of {:.3g} s over no distance; {}",
      1 / line.slowness, line.offset,
      is_sure
          ? "that offset is taken off every time"
          : fmt::format(
                "if they miss the object, give that speed as {}, and the offset will be taken off",
                speed_place)));
  return is_sure ? line.offset : 0;
}

}  // namespace recon
