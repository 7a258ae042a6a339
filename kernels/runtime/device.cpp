#include "kernels/runtime/device.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "kernels/runtime/error.hpp"
#include "kernels/runtime/runtime.hpp"

namespace recon {
namespace {

constexpr std::array<std::string_view, 3> backend_names{"cpu", "cuda", "opencl"};
constexpr double cuda_start_seconds = 0.4;

std::string_view name_of(Backend backend) { return backend_names.at(static_cast<int>(backend)); }

Runtime* compiled_runtime(Backend backend) {
  if (backend == Backend::cpu) return &cpu_runtime();
  if constexpr (RECON_HAS_CUDA) {
    if (backend == Backend::cuda) return &cuda_runtime();
  }
  if constexpr (RECON_HAS_OPENCL) {
    if (backend == Backend::opencl) return &opencl_runtime();
  }
  return nullptr;
}

Device parse_device(std::string_view name) {
  const auto colon = name.find(':');
  const auto* const known = std::ranges::find(backend_names, name.substr(0, colon));
  int index = 0;
  bool valid = known != backend_names.end();
  if (colon != std::string_view::npos) {
    const auto [end, error] = std::from_chars(name.begin() + colon + 1, name.end(), index);
    valid = valid && error == std::errc{} && end == name.end() && index >= 0;
  }
  if (!valid) throw InputError("unknown device '{}': use auto or one from `recon devices`", name);
  return {static_cast<Backend>(known - backend_names.begin()), index};
}

}  // namespace

Runtime& runtime(Device device) {
  if (Runtime* found = compiled_runtime(device.backend)) return *found;
  throw InputError(
      "device {0}: this build has no {0} support; use the device cpu, or rebuild with "
      "the {0} toolkit installed",
      name_of(device.backend));
}

std::vector<Device> devices(Backend backend) {
  Runtime* const found = compiled_runtime(backend);
  std::vector<Device> list(found != nullptr ? found->device_count() : 0);
  for (int index = 0; Device & device : list) device = {backend, index++};
  return list;
}

Device first_usable(Runtime& gpus, const Warn& warn) {
  const int count = gpus.device_count();
  if (count == 0 && gpus.has_driver()) warn("using the CPU: " + gpus.absence());
  for (int index = 0; index < count; ++index) {
    const std::string obstacle = gpus.probe(index);
    if (obstacle.empty()) return {Backend::cuda, index};
    warn(fmt::format("{} cuda:{}: {}", index + 1 < count ? "not using" : "using the CPU, not",
                     index, obstacle));
  }
  return cpu;
}

Device choose_device(std::string_view name, double estimated_cpu_seconds, const Warn& warn) {
  if (name == "auto") {
    Runtime* const gpus = compiled_runtime(Backend::cuda);
    const bool is_worth_it = estimated_cpu_seconds > cuda_start_seconds;
    return gpus != nullptr && is_worth_it ? first_usable(*gpus, warn) : cpu;
  }
  const Device device = parse_device(name);
  const int count = runtime(device).device_count();
  if (count == 0) throw InputError("device {}: {}", name, runtime(device).absence());
  if (device.index >= count) {
    throw InputError("device {}: there are only {}, counted from 0; see `recon devices`", name,
                     count);
  }
  if (const std::string obstacle = probe(device); !obstacle.empty())
    throw InputError("device {}: {}; use the device cpu", name, obstacle);
  return device;
}

std::string probe(Device device) { return runtime(device).probe(device.index); }

void restore_current_device() noexcept {
  if (Runtime* const gpus = compiled_runtime(Backend::cuda)) gpus->restore_current_device();
}

std::string to_string(Device device) {
  return device.is_cpu() ? "cpu" : fmt::format("{}:{}", name_of(device.backend), device.index);
}

std::string describe(Device device) { return runtime(device).describe(device.index); }

std::size_t free_memory(Device device) { return runtime(device).free_memory(device.index); }

void synchronize(Device device) { runtime(device).synchronize(device.index); }

}  // namespace recon
