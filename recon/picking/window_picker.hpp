#pragma once

#include <cstddef>

#include "imaging/convolve.hpp"
#include "kernels/runtime/array.hpp"
#include "recon/picking/pick_plan.hpp"

namespace recon {

/// Raw windows of one scan on a device: for each pair, `repeats` rows of the plan's columns.
struct Windows {
  TraceFormat format;  ///< of the traces that they were cut from
  int repeats = 1;
  Array<std::byte> samples;
  Array<Gate> gates;
};

/// One row for each pair.
struct AnalysedWindows {
  Array<float> re;
  Array<float> im;
  Array<Arrival> arrivals;
  Array<std::uint8_t> clipped;
};

/// The work on the device. Several threads may use one at once; none of it waits for the device.
class WindowPicker {
 public:
  /// Keeps a reference to the plan.
  WindowPicker(Device device, const PickPlan& plan);

  /// Levels, averages and filters the windows and finds their arrivals. It needs no model pulse.
  [[nodiscard]] AnalysedWindows analyse(const Windows& windows) const;

  /// `water` may be null.
  [[nodiscard]] Array<TracePick> pick(const Windows& object, const Windows* water) const;

 private:
  Device device_;
  const PickPlan& plan_;
  std::optional<Filter> matched_;
  Filter in_phase_;
  Filter quadrature_;
  Array<float> model_re_;
  Array<float> model_im_;
};

/// As large as `rows`, with its first `count` values and without their spikes.
Array<float> despiked(const Array<float>& rows, Index count, int columns);

/// Moves a coded pulse's energy to where the code begins.
Filter matched_filter(Device device, const std::vector<double>& code);

}  // namespace recon
