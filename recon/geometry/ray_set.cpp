#include "recon/geometry/ray_set.hpp"

#include <algorithm>

#include "kernels/cpu/tasks.hpp"

namespace recon {
namespace {

void enclose(RayStatistics& box, Point point) {
  for (int axis = 0; axis < 3; ++axis) {
    box.low.at(axis) = std::min(box.low[axis], point[axis]);
    box.high.at(axis) = std::max(box.high[axis], point[axis]);
  }
}

}  // namespace

RayStatistics ray_statistics(const RaySet& rays) {
  constexpr Index piece_size = 1 << 16;
  RayStatistics whole{rays.from(0), rays.from(0)};
  std::vector<RayStatistics> pieces(ceil_div(rays.size(), piece_size));
  run_tasks(std::ssize(pieces), [&](Index i) {
    RayStatistics piece = whole;
    for (Index ray = i * piece_size; ray < std::min((i + 1) * piece_size, rays.size()); ++ray) {
      enclose(piece, rays.from(ray));
      enclose(piece, rays.to(ray));
      piece.mean_length += rays.length(ray);
    }
    pieces[i] = piece;
  });
  for (const RayStatistics& piece : pieces) {
    enclose(whole, piece.low);
    enclose(whole, piece.high);
    whole.mean_length += piece.mean_length / double(rays.size());
  }
  return whole;
}

}  // namespace recon
