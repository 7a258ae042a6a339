#include "recon/calibration/pilot_image.hpp"

#include "recon/core/statistics.hpp"
#include "recon/geometry/default_grid.hpp"
#include "recon/rays/ray_operator.hpp"
#include "recon/scan/layout.hpp"

namespace recon {

PilotImage::PilotImage(const ScanGeometry& geometry, std::span<const Link> links, double voxels,
                       Index rays) {
  ScanGeometry sampled{
      geometry.dimensions, geometry.emitters, geometry.receivers, {}, geometry.poses};
  std::vector<Index> slots;
  for (const Link& link : links) {
    const Index pose = geometry.poses.empty() ? 0 : link.at / geometry.per_position();
    slots.push_back(pose * std::ssize(links) + std::ssize(slots));
    sampled.pairs.push_back(link.pair);
  }
  rays_ = Layout(std::move(sampled)).rays(slots);

  grid_ = choose_grid(rays_, {});

  const double coarser = std::pow(double(grid_.voxels()) / voxels, 1.0 / grid_.dimensions);
  if (coarser > 1) grid_ = choose_grid(rays_, {.spacing = coarser * grid_.spacing});
  for (const Index ray : spread_indices(rays_.size(), rays)) solved_.push_back(std::int32_t(ray));
}

std::vector<double> PilotImage::explain(std::span<const double> values, double lowest) {
  if (!solver_) solver_.emplace(cpu, part_of(rays_, solved_), grid_, RaySettings{}, "tv");
  if (!to_all_ && std::ssize(solved_) < rays_.size()) to_all_ = ray_operator(cpu, rays_, grid_, {});
  std::vector<float> data(solved_.size());
  std::ranges::transform(solved_, data.begin(),
                         [&](int ray) { return std::isnan(values[ray]) ? 0 : float(values[ray]); });
  const Array<float> weights(cpu, std::vector(data.size(), 1.0F));
  const SolverOptions quick{
      .iterations = 25, .bounds = {float(lowest)}, .most_weight = 0.3, .is_final = false};
  const Array<float> image = solver_->solve({cpu, data}, weights, quick).image;

  Array<float> integrals(cpu, rays_.size());
  (to_all_ ? *to_all_ : solver_->matrix()).apply(image, integrals);
  return {integrals.data(), integrals.data() + integrals.size()};
}

}  // namespace recon
