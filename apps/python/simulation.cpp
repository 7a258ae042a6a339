#include <nanobind/stl/map.h>

#include "apps/python/bindings.hpp"
#include "io/arrays/array_file.hpp"
#include "io/config/simulation_config.hpp"
#include "recon/pipeline.hpp"

namespace recon::python {
namespace {

using HostArrays = std::map<std::string, nb::ndarray<const float, nb::c_contig, nb::device::cpu>>;

/// By way of a file in memory, so that they meet the same checks as any file's.
std::shared_ptr<const ArrayFile> as_file(const HostArrays& arrays) {
  if (arrays.empty()) return nullptr;
  const hdf5::File file = hdf5::File::in_memory("phantom.map");
  for (const auto& [name, array] : arrays) {
    file.write(name, std::span(array.data(), array.size()),
               {array.shape_ptr(), array.shape_ptr() + array.ndim()});
  }
  return arrays_in(file);
}

Scan simulate_scan(const Overrides& overrides, const HostArrays& arrays, nb::handle progress,
                   nb::handle warn) {
  const EngineCall call;
  const SimulationConfig config = read_simulation(Setting::load({}, overrides), as_file(arrays));
  return simulate(config.simulation, context_for(config.resources, observer_for(progress, warn)));
}

}  // namespace

void bind_simulation(nb::module_& module) {
  module.def("simulate", simulate_scan, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());
}

}  // namespace recon::python
