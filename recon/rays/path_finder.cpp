#include "recon/rays/path_finder.hpp"

#include "kernels/refraction/time_fields.hpp"
#include "kernels/runtime/tasks.hpp"

namespace recon {
namespace {

/// Spatial ranks in which the side of the array with fewer elements comes first. A path starts at
/// its end of lower rank, so only that side needs fields.
std::vector<std::int32_t> ranks_with_sources_first(const RaySet& rays) {
  auto [ranks, sends, receives] = Places(rays);
  const auto& is_source =
      std::ranges::count(sends, 1) <= std::ranges::count(receives, 1) ? sends : receives;
  for (std::int32_t& rank : ranks) rank += is_source[rank] != 0 ? 0 : std::int32_t(ranks.size());
  return ranks;
}

}  // namespace

std::string failure_warning(Index rays, Index slice) {
  return fmt::format(
      "{} bent rays of slice {} never reached their source and count as straight; a smoother "
      "medium would help",
      rays, slice);
}

double field_bytes(Device device, const Grid& lattice, const RaySet& rays, double left) {
  constexpr Index blocks_that_fill_a_gpu = 264;
  const Index groups =
      std::min<Index>(ceil_div<Index>(std::ssize(rays.points), TimeFields::lanes(device)),
                      device.is_cpu() ? 2 * thread_count() : blocks_that_fill_a_gpu);
  const double each = TimeFields::bytes_per_group(device, lattice.size);
  return std::clamp(left / 2, each, double(groups) * each);
}

double field_seconds(const RaySet& rays, const Grid& lattice) {
  constexpr double seconds_per_node = 3e-8;
  // At most half of the points need fields: the emitters or the receivers, whichever are fewer.
  return 0.5 * double(rays.points.size()) * double(lattice.voxels()) * seconds_per_node;
}

PathFinder::PathFinder(Device device, const RaySet& rays, const Grid& lattice, double field_bytes)
    : PathFinder(device, rays, lattice, field_bytes, ranks_with_sources_first(rays)) {}

PathFinder::PathFinder(Device device, const RaySet& rays, const Grid& lattice, double field_bytes,
                       const std::vector<std::int32_t>& ranks)
    : lattice_(lattice),
      batch_(TimeFields::lanes(device) *
             std::max<Index>(
                 1, Index(field_bytes / TimeFields::bytes_per_group(device, lattice.size)))),
      points_(device, rays.points),
      groups_(Array<RayEnds>(device, rays.ends), Array<std::int32_t>(device, ranks), true),
      knots_(Array<Knots>::zeros(device, groups_.size())) {
  // A counting sort of the paths by their source's rank.
  const std::vector<RayEnds> ends = groups_.ends.to_host();
  std::vector<Index> next(ranks.size());
  std::vector<std::int32_t> point_of_rank(ranks.size());
  for (const RayEnds ray : ends) {
    ++next[ranks[ray.from]];
    point_of_rank[ranks[ray.from]] = ray.from;
  }
  std::vector<std::int32_t> source_of_rank(ranks.size());
  first_of_source_ = {0};
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (next[rank] == 0) continue;
    source_of_rank[rank] = std::int32_t(sources_.size());
    sources_.push_back(place_of(lattice, rays.points[point_of_rank[rank]]));
    const Index first = first_of_source_.back();
    first_of_source_.push_back(first + std::exchange(next[rank], first));
  }
  std::vector<SourcedRay> sorted(ends.size());
  for (std::int32_t ray = 0; ray < std::ssize(ends); ++ray) {
    const std::int32_t rank = ranks[ends[ray].from];
    sorted[next[rank]++] = {ray, source_of_rank[rank]};
  }
  by_source_ = Array<SourcedRay>(device, sorted);
}

void PathFinder::add_detours(double factor, Array<float>& values) const {
  for_each(device(), values.size(),
           AddDetours{paths(), groups_.group_of_row.data(), factor, values.data()});
}

Array<float> PathFinder::first_arrivals(double reference_speed) const {
  Array<float> delays(device(), groups_.rows.size());
  for_each(device(), delays.size(),
           ReadDelays{knots_.data(), groups_.group_of_row.data(),
                      float(lattice_.spacing.x / reference_speed), delays.data()});
  return delays;
}

void PathFinder::trace(const Array<float>& image, const Grid& grid, double reference_speed) {
  constexpr Index rays_per_task = 64;
  Array<float> slowness(device(), lattice_.voxels());
  for_each_voxel(
      device(), lattice_.size,
      SampleSlowness{lattice_, grid, image.data(), float(reference_speed), slowness.data()});
  for (Index first = 0; first < std::ssize(sources_); first += batch_) {
    const Index count = std::min(batch_, std::ssize(sources_) - first);
    const TimeFields fields(slowness, lattice_.size, std::span(sources_).subspan(first, count));
    const Index first_ray = first_of_source_[first];
    for_each(device(), first_of_source_[first + count] - first_ray,
             TraceKnots{paths(), fields.view(), int(first), by_source_.data() + first_ray,
                        knots_.data()},
             rays_per_task);
  }
}

}  // namespace recon
