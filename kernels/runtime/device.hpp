#pragma once

#include <cstddef>
#include <functional>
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

using Warn = std::function<void(const std::string&)>;

/// The device named `cpu`, `cuda[:N]`, `opencl[:N]` or `auto`; InputError when it is absent or
/// cannot run this build. `auto` takes the first usable GPU when the job would keep the CPU busy
/// for longer than CUDA needs to start, and warns of any that it has to pass over.
Device choose_device(
    std::string_view name, double estimated_cpu_seconds,
    const Warn& warn = [](const std::string&) {});

/// Starts the device. Says why this build cannot run on it; empty if it can.
std::string probe(Device device);

/// Work on a GPU makes it the thread's current one, also for PyTorch or CuPy. This undoes that.
void restore_current_device() noexcept;

/// As choose_device takes it, such as "cuda:0".
std::string to_string(Device device);

/// The hardware, such as "NVIDIA H100 80GB HBM3".
std::string describe(Device device);

std::size_t free_memory(Device device);

/// Waits for all work sent so far.
void synchronize(Device device);

}  // namespace recon
