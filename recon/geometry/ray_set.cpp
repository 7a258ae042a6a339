#include "recon/geometry/ray_set.hpp"

#include <algorithm>

#include "kernels/cpu/tasks.hpp"
#include "recon/geometry/spatial_order.hpp"

namespace recon {
namespace {

void enclose(RayStatistics& box, Point point) {
  for (int axis = 0; axis < 3; ++axis) {
    box.low.at(axis) = std::min(box.low[axis], point[axis]);
    box.high.at(axis) = std::max(box.high[axis], point[axis]);
  }
}

bool is_reciprocal(const RaySet& rays) {
  const std::vector<std::int32_t> places = spatial_ranks(rays.points);
  std::vector<std::uint8_t> sends(places.size());
  std::vector<std::uint8_t> receives(places.size());
  for (const RayEnds ray : rays.ends) sends[places[ray.from]] = receives[places[ray.to]] = 1;
  Index both = 0;
  for (std::size_t place = 0; place < places.size(); ++place)
    both += sends[place] & receives[place];
  return 2 * both > std::ranges::count(sends, 1);
}

}  // namespace

RayStatistics ray_statistics(const RaySet& rays) {
  if (rays.whole) return *rays.whole;
  constexpr Index piece_size = 1 << 16;
  RayStatistics whole{rays.from(0), rays.from(0)};
  std::vector<RayStatistics> pieces(ceil_div(rays.size(), piece_size));
  run_tasks(std::ssize(pieces), [&](Index i) {
    RayStatistics piece = whole;
    for (Index ray = i * piece_size; ray < std::min((i + 1) * piece_size, rays.size()); ++ray) {
      enclose(piece, rays.from(ray));
      enclose(piece, rays.to(ray));
      const double length = rays.length(ray);
      piece.mean_length += length;
      piece.longest = std::max(piece.longest, length);
    }
    pieces[i] = piece;
  });
  for (const RayStatistics& piece : pieces) {
    enclose(whole, piece.low);
    enclose(whole, piece.high);
    whole.mean_length += piece.mean_length / double(rays.size());
    whole.longest = std::max(whole.longest, piece.longest);
  }
  whole.reciprocal = is_reciprocal(rays);
  return whole;
}

RaySet part_of(const RaySet& rays, std::span<const std::int32_t> rows) {
  RaySet part{rays.dimensions, rays.points, std::vector<RayEnds>(rows.size()), ray_statistics(rays),
              rays.team};
  std::ranges::transform(rows, part.ends.begin(), [&](int row) { return rays.ends[row]; });
  return part;
}

}  // namespace recon
