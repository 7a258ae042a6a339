#include "recon/rays/path_operator.hpp"

#include <limits>
#include <numbers>

#include "kernels/rays/tiled_rays.hpp"
#include "kernels/rays/trace_matrix.hpp"
#include "kernels/refraction/path_segments.hpp"
#include "kernels/refraction/radial_filter.hpp"
#include "kernels/runtime/primitives.hpp"
#include "kernels/solvers/common.hpp"
#include "recon/rays/ray_operator.hpp"

namespace recon {
namespace {

constexpr Index paths_per_task = 1024;

/// Picks lean on a pulse's leading edge, and so resolve as a wave of twice its frequency would.
constexpr double picked_wavelength = 0.5;

/// How strongly a delay feels ripples across its path where the Fresnel zone has this squared
/// radius. For one frequency, Rytov's approximation gives a cosine; a pulse's band damps it.
RadialFilter fresnel_filter(const Grid& grid, double squared_radius) {
  return {grid, [=](double squared_wavenumber) {
            const double phase =
                squared_wavenumber * picked_wavelength * squared_radius / (4 * std::numbers::pi);
            return std::cos(phase) * std::exp(-phase * phase / 16);
          }};
}

/// The segments of one band, as straight rays.
struct PathSegments {
  Array<Index> offsets;  ///< of each path's first segment
  Array<float> values;
  std::unique_ptr<Products> products;

  PathSegments(const PathFinder& finder, const SegmentBand& band, const Grid& grid,
               std::string_view storage)
      : offsets(Array<Index>::zeros(finder.device(), finder.groups().size() + 1)) {
    const Device device = finder.device();
    const Index paths = finder.groups().size();
    for_each(device, paths, CountPathSegments{band, offsets.data()}, paths_per_task);
    const Index count = counts_to_offsets(offsets);
    if (2 * count > std::numeric_limits<std::int32_t>::max()) {
      throw Error("{} segments of bent rays are too many to count in 32 bits; use fewer rays",
                  count);
    }
    values = Array<float>(device, count);
    Array<Point> points(device, 2 * count);
    Array<std::int32_t> ranks(device, 2 * count);
    Array<RayEnds> ends(device, count);
    for_each(device, paths,
             FillPathSegments{band, offsets.data(), points.data(), ranks.data(), ends.data()},
             paths_per_task);

    const Tracer tracer{straight_model_index(segment_model), grid, points.data(), ends.data()};
    // The ranks ascend, so the groups are the segments in their own order.
    products = storage == "matrix" ? sparse_products(trace_matrix(device, tracer, count))
                                   : tiled_products(tracer, RayGroups(ends, ranks, false));
  }

  void forward(const RayGroups& groups, const float* x, float* y, bool add) {
    products->forward(x, values.data());
    for_each(values.device(), groups.rows.size(),
             AddPathSegments{groups.group_of_row.data(), offsets.data(), values.data(), add, y});
  }

  void adjoint(const RayGroups& groups, const float* y, float* x) {
    for_each(values.device(), groups.size(),
             CopyToPathSegments{{groups, y}, offsets.data(), values.data()});
    products->adjoint(values.data(), x);
  }
};

class ThinProducts final : public Products {
 public:
  ThinProducts(const PathFinder& finder, const Grid& grid, std::string_view storage)
      : groups_(finder.groups()), segments_(finder, {finder.paths(), 0, HUGE_VAL}, grid, storage) {}

  void forward(const float* x, float* y) override { segments_.forward(groups_, x, y, false); }
  void adjoint(const float* y, float* x) override { segments_.adjoint(groups_, y, x); }

 private:
  const RayGroups& groups_;
  PathSegments segments_;
};

class FresnelProducts final : public Products {
 public:
  FresnelProducts(const PathFinder& finder, const Grid& grid, PathKernel kernel,
                  std::string_view storage)
      : groups_(finder.groups()), image_(finder.device(), grid.voxels()) {
    const double step = kernel.longest_ray / 4 / bands;
    for (int i = 0; i < bands; ++i) {
      const SegmentBand band{finder.paths(), i * step, i + 1 < bands ? (i + 1) * step : HUGE_VAL};
      segments_.emplace_back(finder, band, grid, storage);
      filters_.push_back(fresnel_filter(grid, kernel.wavelength * (i + 0.5) * step));
    }
  }

  void forward(const float* x, float* y) override {
    for (int i = 0; i < bands; ++i) {
      segments_[i].forward(groups_, filters_[i](image_.device(), x).data(), y, i > 0);
    }
  }

  void adjoint(const float* y, float* x) override {
    for (int i = 0; i < bands; ++i) {
      segments_[i].adjoint(groups_, y, image_.data());
      const Array<float> spread = filters_[i](image_.device(), image_.data());
      for_each(image_.device(), image_.size(), Mix{i > 0 ? 1.0F : 0.0F, 1, spread.data(), x});
    }
  }

 private:
  static constexpr int bands = PathKernel::fresnel_bands;

  const RayGroups& groups_;
  Array<float> image_;
  std::vector<PathSegments> segments_;
  std::vector<RadialFilter> filters_;
};

}  // namespace

std::unique_ptr<LinearOperator> path_operator(const PathFinder& finder, const Grid& grid,
                                              PathKernel kernel, std::string_view storage) {
  std::unique_ptr<Products> products;
  if (kernel.wavelength > 0) {
    products = std::make_unique<FresnelProducts>(finder, grid, kernel, storage);
  } else {
    products = std::make_unique<ThinProducts>(finder, grid, storage);
  }
  return product_operator(finder.device(), finder.groups().rows.size(), grid.voxels(),
                          std::move(products));
}

}  // namespace recon
