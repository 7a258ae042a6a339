#include "apps/python/bindings.hpp"
#include "io/job/version.hpp"

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace recon;
  namespace nb = nanobind;
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  module.attr("version") = std::string(version());
  module.def("devices", [] {
    std::vector<std::string> names{"cpu"};
    for (const Device device : devices(Backend::cuda)) names.push_back(to_string(device));
    return names;
  });
  python::bind_scans(module);
  python::bind_simulation(module);
  python::bind_rays(module);
  python::bind_imaging(module);
}
