#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace recon {

enum class Backend { cpu, cuda, opencl };

/// Where arrays live and kernels run. Work sent to one device runs in the order it was sent.
struct Device {
  Backend backend = Backend::cpu;
  int index = 0;

  [[nodiscard]] bool is_cpu() const { return backend == Backend::cpu; }
  [[nodiscard]] bool is_cuda() const { return backend == Backend::cuda; }
  friend bool operator==(Device, Device) = default;
};

inline constexpr Device cpu{};

/// The devices of one back end; none when it was not compiled in or has no driver.
std::vector<Device> devices(Backend backend);

/// The device named `cpu`, `cuda[:N]`, `opencl[:N]` or `auto`; InputError when it is absent.
/// `auto` takes the first GPU when the job would keep the CPU busy for longer than CUDA needs to
/// start.
Device choose_device(std::string_view name, double estimated_cpu_seconds);

/// As choose_device takes it, such as "cuda:0".
std::string to_string(Device device);

/// The hardware, such as "NVIDIA H100 80GB HBM3".
std::string describe(Device device);

std::size_t free_memory(Device device);

/// Waits for all work sent so far.
void synchronize(Device device);

}  // namespace recon
