#include "recon/scan/scanner_grid.hpp"

#include "recon/core/statistics.hpp"

namespace recon {

Grid scanner_grid(const ScanGeometry& geometry, const RaySet& rays, const GridSettings& settings) {
  const RayStatistics measured = ray_statistics(rays);
  const bool moved = !geometry.nominal_emitters.empty();
  const Layout layout({geometry.dimensions,
                       moved ? geometry.nominal_emitters : geometry.emitters,
                       moved ? geometry.nominal_receivers : geometry.receivers,
                       {{0, 0}},
                       geometry.poses},
                      rays.dimensions == 3 ? 3 : 0);
  // An element far from all rays is no part of the array.
  const double reach = 0.1 * measured.box.longest();
  Box box;
  for (const Point point : layout.rays({}).points) {
    const Point beyond = point - measured.box.high;
    const Point before = measured.box.low - point;
    if (std::max({beyond.x, beyond.y, beyond.z, before.x, before.y, before.z}) < reach)
      box.include(point);
  }
  if (layout.dimensions() != rays.dimensions || !(box.longest() > 0)) box = measured.box;

  // The pairs of the scanner's fan, unless many of them are never measured.
  double shortest = measured.longest;
  for (const Index ray : spread_indices(rays.size(), 65536))
    shortest = std::min(shortest, rays.length(ray));
  const std::vector<Index> sample = spread_indices(geometry.per_position(), 16384);
  const auto in_fan = std::ranges::count_if(sample, [&](Index at) {
    return layout.geometry().length(geometry.pair(at)) > 0.98 * shortest;
  });
  const double fan =
      double(in_fan) / double(sample.size()) * double(geometry.per_position() * layout.slots());
  const double count = double(rays.size()) > 0.6 * fan ? fan : double(rays.size());
  return choose_grid(rays.dimensions, box, count, settings);
}

}  // namespace recon
