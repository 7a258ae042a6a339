#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "kernels/runtime/array.hpp"
#include "recon/core/observer.hpp"

// The package's Python files give these bindings their public form.

namespace recon::python {

namespace nb = nanobind;

/// Any library's array, by DLPack.
using InArray = nb::ndarray<nb::ro, nb::c_contig>;
template <class... Type>
using OutArray = nb::ndarray<Type..., nb::c_contig>;

/// "key=value", as --set takes them.
using Overrides = std::vector<std::string>;

/// At its end, the caller's CUDA device is the current one again. It must outlive any GPU memory
/// beside it, since freeing that selects a device too.
struct DeviceRestorer {
  DeviceRestorer() = default;
  DeviceRestorer(const DeviceRestorer&) = delete;
  DeviceRestorer& operator=(const DeviceRestorer&) = delete;
  ~DeviceRestorer() { restore_current_device(); }
};

/// Held while the engine works.
struct EngineCall {
  nb::gil_scoped_release released;
  DeviceRestorer restorer;
};

template <class AnyArray>
Device device_of(const AnyArray& array) {
  const int type = array.device_type();
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return cpu;
  if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value) {
    return {Backend::cuda, array.device_id()};
  }
  throw InputError("arrays must be on the CPU or on a CUDA device");
}

template <class AnyArray>
Array<float> borrow(const AnyArray& array) {
  if (array.dtype() != nb::dtype<float>()) throw InputError("expected an array of float32");
  return Array<float>::borrow(device_of(array), (float*)array.data(), Index(array.size()));
}

/// Runs `work` without the GIL, as if it were sent to the caller's CUDA stream.
template <class Work>
void run_in_order(Device device, std::uintptr_t stream, const Work& work) {
  const EngineCall call;
  runtime(device).wait_for(device.index, stream);
  work();
  runtime(device).hold_up(device.index, stream);
}

/// A NumPy array that takes over the values.
template <class T>
nb::object to_numpy(std::vector<T> values, const std::vector<Index>& shape) {
  auto* const kept = new std::vector<T>(std::move(values));
  const nb::capsule owner(
      kept, [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  return nb::cast(nb::ndarray<nb::numpy, T>(kept->data(), sizes.size(), sizes.data(), owner));
}

/// Valid while the two callables are. Each report of progress also lets Ctrl-C in.
inline Observer observer_for(nb::handle progress, nb::handle warn) {
  return {[progress](std::string_view stage, double fraction) {
            restore_current_device();
            const nb::gil_scoped_acquire acquired;
            if (PyErr_CheckSignals() != 0) throw nb::python_error();
            if (!progress.is_none()) progress(std::string(stage), fraction);
          },
          [warn](const std::string& message) {
            restore_current_device();
            const nb::gil_scoped_acquire acquired;
            warn(message);
          }};
}

void bind_scans(nb::module_& module);
void bind_simulation(nb::module_& module);
void bind_rays(nb::module_& module);
void bind_imaging(nb::module_& module);

}  // namespace recon::python
