#include "recon/traveltime/inversion_plan.hpp"

#include <algorithm>

#include "kernels/rays/rows.hpp"
#include "kernels/rays/tiled_rays.hpp"
#include "kernels/runtime/tasks.hpp"
#include "recon/core/statistics.hpp"
#include "recon/rays/path_operator.hpp"
#include "recon/rays/ray_operator.hpp"

namespace recon {
namespace {

constexpr double typical_iterations = 70;
constexpr double typical_steps = 4;  // of Gauss-Newton
constexpr double typical_segments = 6;
constexpr double cpu_seconds_per_node = 3e-8;   // of one thread, for one travel-time field
constexpr double cpu_seconds_per_entry = 1e-9;  // of one thread, for a pair of products

/// The sizes that decide time and memory, scaled up from a sample of the rays.
struct Size {
  double rows = 0;
  double voxels = 0;
  double steps = 0;  ///< slabs passed
  double entries = 0;
  double segments = 0;
  double staged_cells = 0;
};

Size estimate_size(Device device, const RaySet& rays, const Grid& grid, std::string_view model) {
  const Tracer tracer{straight_model_index(model), grid, rays.points.data(), rays.ends.data()};
  const Tiling tiling = tiling_for(device, tracer);
  Size size{.rows = double(rays.size()),
            .voxels = double(grid.voxels()),
            .staged_cells = double(tiling.staged_cells())};
  const std::vector<Index> sample = spread_indices(rays.size(), 1000);
  const double each = size.rows / double(sample.size());
  tracer.with_model([&]<class Model>(Model) {
    for (const Index ray : sample) {
      const Path path = tracer.trace<Model>(rays.ends[ray]);
      size.steps += each * step_count(path);
      for (int step = 0; step < step_count(path); ++step) {
        visit_entries<Model>(path, step, grid.size, [&](int, float) { size.entries += each; });
      }
      tiling.cut<Model>(path, [&](int, int, int) { size.segments += each; });
    }
  });
  return size;
}

// Bytes at each stage's peak. The solver's arrays are taken after the operator's temporaries go.

/// The coarser levels have an eighth of the entries and a quarter of the rows, and so on down.
constexpr double with_coarser_levels = 1.2;

double solver_bytes(const Size& size) { return 48 * size.rows + 56 * size.voxels; }

double csr_bytes(const Size& size) { return 8 * size.entries + 16 * size.rows; }

double matrix_bytes(Device device, const Size& size) {
  const double transposing =
      device.is_cuda() ? 16 * std::min(size.entries, double(default_block_entries)) : size.entries;
  return with_coarser_levels * 2 * csr_bytes(size) + 8 * size.voxels +
         std::max(transposing, solver_bytes(size));
}

double on_the_fly_bytes(const Size& size) {
  const double sorting = 4 * size.segments + 24 * size.rows;
  return with_coarser_levels * (8 * size.segments + 64 * size.rows + 8 * size.staged_cells) +
         std::max(sorting, solver_bytes(size));
}

bool matrix_is_faster(Device device, const Grid& grid, const Size& size) {
  const bool staging_dominates = size.entries < 16 * size.voxels;
  // A CPU reads stored entries faster than it works out a footprint that holds few of them.
  const bool footprints_dominate =
      device.is_cpu() && size.entries < (grid.dimensions == 2 ? 1.75 : 3) * size.steps;
  // In 2D that gain is small, and filling gigabytes takes as long as it saves.
  const bool repays_filling = grid.dimensions == 3 || size.entries < 6e7;
  return staging_dominates || (footprints_dominate && repays_filling);
}

double available_bytes(Device device, const Settings& settings) {
  return double(std::min(settings.memory_limit.value_or(SIZE_MAX), free_memory(device)));
}

Plan checked(Plan plan, double bytes, const Settings& settings, std::string_view cure) {
  const double available = available_bytes(plan.device, settings);
  if (bytes > available) {
    throw InputError(
        "this needs about {:.1f} MB on {}, but {} {:.1f} MB; {}", bytes / 1e6,
        to_string(plan.device),
        settings.memory_limit == std::size_t(available) ? "memory_limit is" : "it has only",
        available / 1e6, cure);
  }
  plan.bytes = std::size_t(bytes);
  return plan;
}

Device device_for(const RaySet& rays, const Grid& grid, double pairs, const Settings& settings,
                  double other_work = 0) {
  const Size size = estimate_size(cpu, rays, grid, settings.rays.straight().model);
  const double work =
      other_work + pairs * (size.entries + 20 * size.voxels) * cpu_seconds_per_entry;
  return engine_device(settings.device, work / std::min(thread_count(), 8));
}

/// At most half of the points need fields: the emitters or the receivers, whichever are fewer.
double field_work(const RaySet& rays, const Grid& lattice) {
  return 0.5 * double(rays.points.size()) * double(lattice.voxels()) * cpu_seconds_per_node;
}

double operator_bytes(Device device, const Size& size, std::string_view storage) {
  return storage == "matrix" ? matrix_bytes(device, size) : on_the_fly_bytes(size);
}

/// The knots of bent paths stay; their operator and a batch of fields take turns.
double refraction_bytes(const Plan& plan, Size size, std::string_view storage) {
  const double bands = plan.rays.model == fresnel_model ? PathKernel::fresnel_bands : 1;
  const double paths = (sizeof(Knots) + 40 + 8 * bands) * size.rows + 16 * size.voxels;
  const double cuts = (typical_segments + 2 * bands - 3) * size.rows;
  size.entries += cuts * size.entries / std::max(size.steps, 1.0);
  size.rows += cuts;
  size.segments += cuts;
  size.staged_cells *= bands;
  const double fields = plan.field_bytes + 4 * double(plan.refraction->lattice.voxels());
  return paths + std::max(operator_bytes(plan.device, size, storage), fields);
}

/// Batches fill the device if that takes no more than half of the memory that is left.
double field_bytes(const Plan& plan, const RaySet& rays, double left) {
  const Grid& lattice = plan.refraction->lattice;
  return std::clamp(left / 2, least_field_bytes(plan.device, lattice),
                    ample_field_bytes(plan.device, lattice, std::ssize(rays.points)));
}

/// Threads that never wait for one another are much faster, if there are slices and memory for
/// them.
Plan with_slices_side_by_side(const Plan& alone, const Size& size, Index slices, double available) {
  if (!alone.device.is_cpu() || slices < 2 || 2 * slices < thread_count()) return alone;
  Plan plan = alone;
  plan.side_by_side = true;
  double each = solver_bytes(size) +
                with_coarser_levels * (4 * size.rows + 8 * size.staged_cells + 8 * size.segments);
  if (plan.refraction) {
    plan.field_bytes = least_field_bytes(plan.device, plan.refraction->lattice);
    each += refraction_bytes(plan, size, plan.rays.storage);
  }
  plan.bytes += std::size_t(each * double(std::min<Index>(slices, thread_count()) - 1));
  return 2 * double(plan.bytes) <= available ? plan : alone;
}

}  // namespace

Device engine_device(std::string_view name, double estimated_cpu_seconds) {
  if (name.starts_with("opencl")) {
    throw InputError(
        "device {}: only convolve, blend and stereo run on OpenCL; use auto, cpu or cuda", name);
  }
  return choose_device(name, estimated_cpu_seconds);
}

Plan plan_inversion(const Measurements& measurements, const Grid& grid, const Settings& settings) {
  const RaySet& rays = measurements.rays;
  Plan plan{.rays = settings.rays};
  const Index solves = measurements.slices * (measurements.loss.empty() ? 1 : 2);
  double pairs = settings.solver.iterations.value_or(typical_iterations) * double(solves);
  double tracing = 0;
  if (settings.rays.refracts()) {
    plan.refraction = refraction_scales(measurements, grid, settings.rays);
    const double passes = 1 + settings.rays.steps.value_or(typical_steps);
    pairs *= passes;
    tracing = passes * double(measurements.slices) * field_work(rays, plan.refraction->lattice);
  }
  plan.device = device_for(rays, grid, pairs, settings, tracing);
  const Size size = estimate_size(plan.device, rays, grid, settings.rays.straight().model);
  const double available = available_bytes(plan.device, settings);
  const auto bytes_with = [&](std::string_view storage) {
    return operator_bytes(plan.device, size, storage) +
           (plan.refraction ? refraction_bytes(plan, size, storage) : 0);
  };
  if (plan.refraction) {
    plan.field_bytes = field_bytes(plan, rays, available - bytes_with(plan.rays.storage));
  }
  const double stored = bytes_with("matrix");
  const double unstored = bytes_with("on_the_fly");
  if (plan.rays.storage == "auto") {
    const bool store = (matrix_is_faster(plan.device, grid, size) && 2 * stored <= available) ||
                       (unstored > available && stored < unstored);
    plan.rays.storage = store ? "matrix" : "on_the_fly";
  }
  const std::string coarser = "raise grid.spacing";
  plan = checked(plan, bytes_with(plan.rays.storage), settings,
                 plan.rays.storage == "matrix" && unstored < stored
                     ? fmt::format("set rays.storage to on_the_fly, which needs {:.1f} MB, or {}",
                                   unstored / 1e6, coarser)
                     : coarser);
  return with_slices_side_by_side(plan, size, measurements.slices, available);
}

Plan plan_paths(const Measurements& measurements, const Grid& grid, Index times,
                const std::string& device) {
  const RaySet& rays = measurements.rays;
  const Settings settings{.device = device, .rays = {bent_model, "on_the_fly"}};
  Plan plan{.rays = settings.rays,
            .refraction = refraction_scales(measurements, grid, settings.rays)};
  plan.device = device_for(rays, grid, double(times), settings,
                           double(times) * field_work(rays, plan.refraction->lattice));
  const Size size = estimate_size(plan.device, rays, grid, segment_model);
  const auto bytes = [&] { return refraction_bytes(plan, size, plan.rays.storage); };
  plan.field_bytes = field_bytes(plan, rays, available_bytes(plan.device, settings) - bytes());
  return checked(plan, bytes(), settings, "raise rays.spacing");
}

Plan plan_matrix(const RaySet& rays, const Grid& grid, const Settings& settings) {
  if (settings.rays.refracts()) {
    throw InputError(
        "rays.model: the matrix of {} rays depends on the image, so there is none to export; "
        "use joseph, siddon or bresenham",
        settings.rays.model);
  }
  const Plan plan{device_for(rays, grid, 4, settings), {settings.rays.model, "matrix"}};
  const double copies = plan.device.is_cpu() ? 2 : 1;
  return checked(plan, copies * csr_bytes(estimate_size(cpu, rays, grid, settings.rays.model)),
                 settings, "raise grid.spacing");
}

}  // namespace recon
