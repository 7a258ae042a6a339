#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "kernels/runtime/device.hpp"

namespace recon {

/// What a back end provides for Device and Array. `index` is Device::index.
class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual int device_count() = 0;
  /// Why there is no device, and the cure.
  virtual std::string absence() = 0;
  /// Whether a driver is installed, even one that yields no device.
  virtual bool has_driver() { return device_count() > 0; }
  /// Starts the device. Says why this build cannot run on it; empty if it can.
  virtual std::string probe(int /*index*/) { return {}; }
  virtual std::string describe(int index) = 0;
  virtual std::size_t free_memory(int index) = 0;
  virtual void synchronize(int index) = 0;

  /// Orders this device's work against another library's stream: `wait_for` makes ours wait for
  /// what that stream has queued, and `hold_up` makes that stream wait for ours.
  virtual void wait_for(int /*index*/, std::uintptr_t /*stream*/) {}
  virtual void hold_up(int /*index*/, std::uintptr_t /*stream*/) {}

  /// Gives this thread back the current device that it had before this back end last changed it.
  virtual void restore_current_device() noexcept {}

  virtual void* allocate(int index, std::size_t bytes) = 0;
  virtual void release(int index, void* memory) noexcept = 0;
  virtual void zero(int index, void* memory, std::size_t bytes) = 0;
  virtual void copy(int index, void* to, const void* from, std::size_t bytes) = 0;
  /// These two block. The defaults need a `copy` that also takes host addresses.
  virtual void upload(int index, void* to, const void* host, std::size_t bytes) {
    copy(index, to, host, bytes);
    synchronize(index);
  }
  virtual void download(int index, void* host, const void* from, std::size_t offset,
                        std::size_t bytes) {
    copy(index, host, static_cast<const char*>(from) + offset, bytes);
    synchronize(index);
  }
};

Runtime& cpu_runtime();
Runtime& cuda_runtime();
Runtime& opencl_runtime();

/// The first of these GPUs that passes its probe, or else the CPU. `warn` hears of those that fail.
Device first_usable(Runtime& gpus, const Warn& warn);

/// InputError when the device's back end was not compiled in.
Runtime& runtime(Device device);

}  // namespace recon
