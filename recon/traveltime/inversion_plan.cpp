#include "recon/traveltime/inversion_plan.hpp"

#include <algorithm>

#include "kernels/runtime/tasks.hpp"
#include "recon/rays/path_operator.hpp"
#include "recon/rays/ray_cost.hpp"

namespace recon {

namespace {

constexpr double typical_iterations = 70;
constexpr double typical_steps = 4;  // of Gauss-Newton

double refraction_bytes(const InversionPlan& plan, const RayCost& cost, std::string_view storage) {
  if (!plan.refraction) return 0;
  const int bands = plan.rays.model == fresnel_model ? PathKernel::fresnel_bands : 1;
  return cost.path_bytes(bands, plan.refraction->lattice, plan.field_bytes, storage);
}

/// Threads that never wait for one another are much faster, if there are slices and memory for
/// them.
InversionPlan with_slices_side_by_side(const InversionPlan& alone, const RayCost& cost,
                                       const Measurements& measurements, double available) {
  const Index slices = measurements.slices;
  if (!alone.device.is_cpu() || slices < 2 || 2 * slices < thread_count()) return alone;
  InversionPlan plan = alone;
  plan.side_by_side = true;
  if (plan.refraction)
    plan.field_bytes = field_bytes(cpu, plan.refraction->lattice, measurements.rays, 0);
  const double each = cost.bytes_per_thread() + refraction_bytes(plan, cost, plan.rays.storage);
  plan.bytes += std::size_t(each * double(std::min<Index>(slices, thread_count()) - 1));
  return 2 * double(plan.bytes) <= available ? plan : alone;
}

}  // namespace

InversionPlan plan_inversion(const Measurements& measurements, const Grid& grid,
                             const TravelTimeSettings& settings, const Context& context) {
  const RaySet& rays = measurements.rays;
  const std::string model = settings.rays.straight().model;
  InversionPlan plan{.rays = settings.rays};
  const Index solves = measurements.slices * (measurements.loss.empty() ? 1 : 2);
  double pairs = settings.solver.iterations.value_or(typical_iterations) * double(solves);
  double tracing = 0;
  if (settings.rays.refracts()) {
    plan.refraction = refraction_scales(rays, measurements.reference_speed, measurements.frequency,
                                        grid, settings.rays);
    const double passes = 1 + settings.rays.steps.value_or(typical_steps);
    pairs *= passes;
    tracing = passes * double(measurements.slices) * field_seconds(rays, plan.refraction->lattice);
  }
  plan.device = context.device_for(cpu_seconds(RayCost(cpu, rays, grid, model), pairs, tracing));

  const RayCost cost(plan.device, rays, grid, model);
  const double available = context.available_bytes(plan.device);
  const auto bytes_with = [&](std::string_view storage) {
    return cost.bytes(storage) + refraction_bytes(plan, cost, storage);
  };
  if (plan.refraction) {
    plan.field_bytes = field_bytes(plan.device, plan.refraction->lattice, rays,
                                   available - bytes_with(plan.rays.storage));
  }
  const double stored = bytes_with("matrix");
  const double unstored = bytes_with("on_the_fly");
  if (plan.rays.storage == "auto") {
    const bool store = (cost.matrix_is_faster() && 2 * stored <= available) ||
                       (unstored > available && stored < unstored);
    plan.rays.storage = store ? "matrix" : "on_the_fly";
  }
  std::string cure = "raise grid.spacing";
  if (plan.rays.storage == "matrix" && unstored < stored)
    cure = fmt::format("set rays.storage to on_the_fly, which needs {:.1f} MB, or {}",
                       unstored / 1e6, cure);
  context.require_bytes(plan.device, bytes_with(plan.rays.storage), cure);
  plan.bytes = std::size_t(bytes_with(plan.rays.storage));
  return with_slices_side_by_side(plan, cost, measurements, available);
}

}  // namespace recon
