#include "recon/geometry/ray_set.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/runtime/tasks.hpp"
#include "recon/geometry/spatial_order.hpp"

namespace recon {
namespace {

bool is_reciprocal(const Places& places) {
  const Index both = std::inner_product(places.sends.begin(), places.sends.end(),
                                        places.receives.begin(), Index{0});
  return 2 * both > std::ranges::count(places.sends, 1);
}

}  // namespace

Places::Places(const RaySet& rays)
    : of_point(spatial_ranks(rays.points)), sends(of_point.size()), receives(of_point.size()) {
  for (const RayEnds ray : rays.ends) sends[of_point[ray.from]] = receives[of_point[ray.to]] = 1;
}

RayStatistics ray_statistics(const RaySet& rays) {
  if (rays.whole) return *rays.whole;
  constexpr Index piece_size = 1 << 16;
  std::vector<RayStatistics> pieces(ceil_div(rays.size(), piece_size));
  run_tasks(std::ssize(pieces), [&](Index i) {
    RayStatistics piece;
    for (Index ray = i * piece_size; ray < std::min((i + 1) * piece_size, rays.size()); ++ray) {
      piece.box.include(rays.from(ray));
      piece.box.include(rays.to(ray));
      const double length = rays.length(ray);
      piece.mean_length += length;
      piece.longest = std::max(piece.longest, length);
    }
    pieces[i] = piece;
  });
  RayStatistics whole;
  for (const RayStatistics& piece : pieces) {
    whole.box.include(piece.box.low);
    whole.box.include(piece.box.high);
    whole.mean_length += piece.mean_length / double(rays.size());
    whole.longest = std::max(whole.longest, piece.longest);
  }
  whole.reciprocal = is_reciprocal(Places(rays));
  return whole;
}

RaySet part_of(const RaySet& rays, std::span<const std::int32_t> rows) {
  RaySet part{rays.dimensions, rays.points, std::vector<RayEnds>(rows.size()),
              ray_statistics(rays)};
  std::ranges::transform(rows, part.ends.begin(), [&](int row) { return rays.ends[row]; });
  return part;
}

}  // namespace recon
