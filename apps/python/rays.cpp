#include <mutex>

#include "apps/python/bindings.hpp"
#include "io/config/config.hpp"
#include "recon/geometry/default_grid.hpp"
#include "recon/pipeline.hpp"
#include "recon/rays/ray_operator.hpp"
#include "recon/traveltime/inversion_plan.hpp"

namespace recon::python {
namespace {

template <class T>
using Table = nb::ndarray<const T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

RaySet rays_between(const Table<double>& emitters, const Table<double>& receivers,
                    const Table<std::int64_t>& pairs) {
  RaySet rays{.dimensions = int(emitters.shape(1))};
  if (rays.dimensions < 2 || rays.dimensions > 3 || receivers.shape(1) != emitters.shape(1) ||
      pairs.shape(1) != 2) {
    throw InputError("emitters and receivers need 2 columns each or 3 each, and pairs 2");
  }
  for (const Table<double>& table : {emitters, receivers}) {
    for (std::size_t i = 0; i < table.shape(0); ++i) {
      const Point point{table(i, 0), table(i, 1), rays.dimensions == 3 ? table(i, 2) : 0};
      if (!std::isfinite(norm(point))) throw InputError("every element needs a finite position");
      rays.points.push_back(point);
    }
  }
  rays.ends.resize(pairs.shape(0));
  for (std::size_t i = 0; i < pairs.shape(0); ++i) {
    if (std::size_t(pairs(i, 0)) >= emitters.shape(0) ||
        std::size_t(pairs(i, 1)) >= receivers.shape(0)) {
      throw InputError("pair {} names an element that does not exist; they count from 0", i);
    }
    rays.ends[i] = {int(pairs(i, 0)), int(emitters.shape(0) + pairs(i, 1))};
  }
  return rays;
}

struct Rays {
  DeviceRestorer restorer;
  RaySet rays;
  Settings settings;
  Grid grid;
  std::unique_ptr<LinearOperator> matrix;
  std::mutex one_product_at_a_time;

  Rays(const Table<double>& emitters, const Table<double>& receivers,
       const Table<std::int64_t>& pairs, const Overrides& overrides)
      : rays(rays_between(emitters, receivers, pairs)),
        settings(read_settings(Setting::load({}, overrides))),
        grid(choose_grid(rays, settings.grid)) {
    const EngineCall call;
    straight_model_index(settings.rays.model);
    const InversionPlan plan =
        plan_inversion({.rays = rays}, grid, settings.traveltime(), context_for(settings));
    matrix = ray_operator(plan.device, rays, grid, plan.rays);
  }

  void multiply(bool adjoint, const InArray& in, const OutArray<>& out, std::uintptr_t stream) {
    Array<float> result = borrow(out);
    run_in_order(device_of(in), stream, [&] {
      const std::lock_guard lock(one_product_at_a_time);
      adjoint ? matrix->apply_adjoint(borrow(in), result) : matrix->apply(borrow(in), result);
    });
  }

  [[nodiscard]] nb::tuple csr() const {
    HostMatrix host;
    {
      const EngineCall call;
      host = export_matrix(rays, grid, settings.rays, context_for(settings));
    }
    const Index entries = host.indptr.back();
    return nb::make_tuple(to_numpy(std::move(host.data), {entries}),
                          to_numpy(std::move(host.indices), {entries}),
                          to_numpy(std::move(host.indptr), {rays.size() + 1}));
  }

  /// x first.
  [[nodiscard]] std::vector<std::vector<double>> axes() const {
    std::vector<std::vector<double>> centres(grid.dimensions);
    for (int axis = 0; axis < grid.dimensions; ++axis) {
      for (int i = 0; i < grid.size[axis]; ++i) centres[axis].push_back(grid.coordinate(axis, i));
    }
    return centres;
  }
};

}  // namespace

void bind_rays(nb::module_& module) {
  nb::class_<Rays>(module, "Rays")
      .def(nb::init<const Table<double>&, const Table<double>&, const Table<std::int64_t>&,
                    const Overrides&>())
      .def("multiply", &Rays::multiply)
      .def("csr", &Rays::csr)
      .def("axes", &Rays::axes)
      .def("device", [](const Rays& rays) { return to_string(rays.matrix->device()); });
}

}  // namespace recon::python
