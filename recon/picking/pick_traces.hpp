#pragma once

#include <span>

#include "kernels/runtime/device.hpp"
#include "recon/core/observer.hpp"
#include "recon/picking/pick_plan.hpp"

namespace recon {

/// Picks the scan's measurements from `first` on, as many as `picks` has room for. A pick depends
/// on nothing outside its gather, so a scan may be shared out by emitters. The next batch is read,
/// on the calling thread, while one is sent to the device and picked. Unless `max_delay` is
/// set, pulses that were found only in water are looked for again in longer windows.
void pick_traces(const Scan& scan, const PickPlan& plan, Device device, Index first,
                 std::span<TracePick> picks, const Observer& observer = {});

}  // namespace recon
