#pragma once

#include <span>

#include "recon/core/observer.hpp"
#include "recon/picking/window_picker.hpp"

namespace recon {

/// Picks the scan's measurements from `first` on, as many as `picks` has room for. A pick depends
/// on nothing outside its gather, so a scan may be shared out by emitters. The next batch is read,
/// on the calling thread, while one is sent to the device and picked. Unless `max_delay` is
/// set, pulses that were found only in water are looked for again in longer windows.
void pick_traces(const Scan& scan, const PickPlan& plan, Device device, Index first,
                 std::span<TracePick> picks, const Observer& observer = {});

/// Pairs that are picked together: whole gathers, unless one gather is too large.
struct Batch {
  static constexpr Index no_pair = -1;  ///< an empty row, which keeps stereo frames apart

  struct Trace {
    Index at;   ///< among the scan's measurements
    Index row;  ///< among the pairs × repeats windows
  };

  std::vector<Index> pairs;  ///< the measurement that gets each pick
  int repeats = 1;
  std::vector<Trace> traces;  ///< ascending
};

/// One scan's windows of a batch, on the host.
class HostWindows {
 public:
  /// Reads the batch's traces and keeps the part of each around its pulse.
  void cut(const TraceSource& source, const ScanGeometry& geometry, const PickPlan& plan,
           const Batch& batch);

  [[nodiscard]] Windows upload(Device device, Index first, Index count) const;

 private:
  TraceFormat format_;
  int repeats_ = 1;
  Index row_bytes_ = 0;
  std::vector<std::byte> samples_;
  std::vector<Gate> gates_;
};

}  // namespace recon
