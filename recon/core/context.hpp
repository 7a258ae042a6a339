#pragma once

#include <optional>
#include <string>

#include "kernels/runtime/device.hpp"
#include "recon/core/communicator.hpp"
#include "recon/core/observer.hpp"

namespace recon {

/// Where a stage runs, with whom, within what memory, and whom it reports to.
struct Context {
  std::string device = "auto";              ///< as choose_device takes it
  std::optional<std::size_t> memory_limit;  ///< bytes; unset: what the device has free
  Communicator* communicator = &single_process();
  Observer observer;

  /// The device for work that would take the CPU this long. InputError for OpenCL, on which only
  /// the imaging module runs.
  [[nodiscard]] Device device_for(double cpu_seconds) const;

  [[nodiscard]] double available_bytes(Device on) const;

  /// InputError, with the estimate and the cure, when a stage needs more than that.
  void require_bytes(Device on, double bytes, std::string_view cure) const;

  /// For work that this rank does by itself.
  [[nodiscard]] Context alone() const {
    return {device, memory_limit, &single_process(), observer};
  }

  /// For work that all ranks do alike, so that only the root rank reports.
  [[nodiscard]] Context reporting_once() const {
    return {device, memory_limit, communicator, communicator->is_root() ? observer : Observer{}};
  }
};

/// InputError, naming `what` and the cure, when the host cannot hold so many bytes.
void require_memory(double bytes, std::string_view what, std::string_view cure = "split the data");

}  // namespace recon
