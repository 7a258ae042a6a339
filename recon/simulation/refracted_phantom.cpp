#include "recon/simulation/refracted_phantom.hpp"

#include "recon/geometry/default_grid.hpp"
#include "recon/rays/path_operator.hpp"
#include "recon/rays/ray_cost.hpp"
#include "recon/rays/refraction_scales.hpp"

namespace recon {
namespace {

std::vector<Index> slots_with_rays(const Layout& layout) {
  std::vector<Index> slots;
  for (Index slot = 0; slot < layout.slots(); ++slot) {
    if (layout.length(slot) > 0) slots.push_back(slot);
  }
  return slots;
}

/// The slowness above the medium's in s/m, and the attenuation in dB/(m·MHz) if there is any.
std::array<std::vector<float>, 2> sample_slice(const Phantom& phantom, const Layout& layout,
                                               const Grid& grid, Index slice) {
  Axes axes = layout.axes(grid);
  const std::vector<double>& heights = layout.geometry().slice_z;
  if (!heights.empty()) axes.centres[2] = {heights[slice]};
  const Maps maps = phantom.sample(std::move(axes)).maps;
  std::array values{maps["sound_speed"], maps["attenuation"]};
  for (float& value : values[0]) value = float(1.0 / value - 1 / maps.fields[0].outside);
  for (float& value : values[1]) value *= 100;
  return values;
}

}  // namespace

RefractedIntegrals refracted_integrals(const Phantom& phantom, const Layout& layout,
                                       double medium_speed, const BentRaySettings& settings,
                                       const Context& context) {
  const Index count = layout.slots() * layout.slices();
  RefractedIntegrals result{std::vector<float>(count), std::vector<float>(count)};
  const std::vector<Index> slots = slots_with_rays(layout);
  if (slots.empty()) return result;
  const RaySet rays = layout.rays(slots);
  const double spacing = settings.spacing.value_or(0.5 * choose_grid(rays, {}).spacing.x);
  const Grid grid = choose_grid(rays, {.spacing = Point{spacing, spacing, spacing}});
  const Grid lattice = refraction_scales(rays, medium_speed, 0, grid, {bent_model}).lattice;
  const auto passes = double(layout.slices());
  const Device device = context.device_for(cpu_seconds(
      RayCost(cpu, rays, grid, segment_model), passes, passes * field_seconds(rays, lattice)));
  const auto bytes_with = [&, cost = RayCost(device, rays, grid, segment_model)](double fields) {
    return cost.path_bytes(1, lattice, fields, "on_the_fly");
  };
  const double fields =
      field_bytes(device, lattice, rays, context.available_bytes(device) - bytes_with(0));
  context.require_bytes(device, bytes_with(fields), "raise rays.spacing");
  PathFinder finder(device, rays, lattice, fields);

  for (Index slice = 0; slice < layout.slices(); ++slice) {
    context.observer.progress("tracing rays", double(slice) / double(layout.slices()));
    const auto [slowness, attenuation] = sample_slice(phantom, layout, grid, slice);
    finder.trace(Array<float>(device, slowness), grid, medium_speed);
    Array<float> per_ray = finder.first_arrivals(medium_speed);
    const auto keep = [&](std::vector<float>& values) {
      for (Index ray = 0; const float value : per_ray.to_host()) {
        values[slice * layout.slots() + slots[ray++]] = value;
      }
    };
    keep(result.delay);
    if (attenuation.empty()) continue;
    const auto matrix = path_operator(finder, grid, {}, "on_the_fly");
    const double failed = matrix->fetch_sum_over_rows(finder.failures(nullptr))[0];
    if (failed > 0) context.observer.warn(failure_warning(Index(failed), slice));
    matrix->apply(Array<float>(device, attenuation), per_ray);
    keep(result.loss);
  }
  return result;
}

}  // namespace recon
