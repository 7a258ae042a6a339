#include "recon/rays/ray_operator.hpp"

#include <algorithm>

#include "kernels/rays/tiled_rays.hpp"
#include "kernels/rays/trace_matrix.hpp"
#include "recon/geometry/spatial_order.hpp"

namespace recon {
namespace {

class ProductOperator final : public LinearOperator {
 public:
  ProductOperator(Device device, Index rows, Index columns, std::unique_ptr<Products> products)
      : LinearOperator(device, rows, columns), products_(std::move(products)) {}

 private:
  void forward(const float* x, float* y) override { products_->forward(x, y); }
  void adjoint(const float* y, float* x) override { products_->adjoint(y, x); }

  std::unique_ptr<Products> products_;
};

struct DeviceRays {
  Array<Point> points;
  Array<RayEnds> ends;
  Tracer tracer;

  DeviceRays(Device device, const RaySet& rays, const Grid& grid, std::string_view model)
      : points(device, rays.points),
        ends(device, rays.ends),
        tracer{straight_model_index(model), grid, points.data(), ends.data()} {}
};

}  // namespace

std::vector<std::string> ray_model_names() {
  std::vector<std::string> names(StraightModels::count);
  for (int model = 0; model < StraightModels::count; ++model) {
    names[model] = model_traits(model, 2).name;
  }
  names.insert(names.end(), {bent_model, fresnel_model});
  return names;
}

std::vector<std::string> storage_names() { return {"auto", "matrix", "on_the_fly"}; }

int straight_model_index(std::string_view name) {
  const std::vector<std::string> names = ray_model_names();
  const auto index = std::ranges::find(names, name) - names.begin();
  if (index >= StraightModels::count) throw InputError("'{}' is not a straight-ray model", name);
  return int(index);
}

CsrMatrix trace_matrix(Device device, const RaySet& rays, const Grid& grid,
                       std::string_view model) {
  return trace_matrix(device, DeviceRays(device, rays, grid, model).tracer, rays.size());
}

HostMatrix system_matrix(Device device, const RaySet& rays, const Grid& grid,
                         std::string_view model) {
  const CsrMatrix matrix = trace_matrix(device, rays, grid, model);
  return {matrix.values.to_host(), matrix.columns.to_host(), matrix.offsets.to_host()};
}

std::unique_ptr<LinearOperator> product_operator(Device device, Index rows, Index columns,
                                                 std::unique_ptr<Products> products) {
  return std::make_unique<ProductOperator>(device, rows, columns, std::move(products));
}

std::unique_ptr<LinearOperator> ray_operator(Device device, const RaySet& rays, const Grid& grid,
                                             const RaySettings& settings) {
  const DeviceRays on_device(device, rays, grid, settings.model);
  // Equal rows are worked out once, and neighbours side by side, whatever the order in the scan.
  RayGroups distinct(on_device.ends, Array<std::int32_t>(device, spatial_ranks(rays.points)),
                     on_device.tracer.traits().reciprocal);
  Tracer tracer = on_device.tracer;
  tracer.ends = distinct.ends.data();

  std::unique_ptr<Products> products;
  if (settings.storage == "matrix") {
    CsrMatrix matrix = trace_matrix(device, tracer, distinct.size());
    products = ungrouped(sparse_products(std::move(matrix)), std::move(distinct));
  } else {
    products = tiled_products(tracer, std::move(distinct));
  }
  return product_operator(device, rays.size(), grid.voxels(), std::move(products));
}

}  // namespace recon
