#include "recon/picking/pick_traces.hpp"

#include <future>
#include <numbers>

#include "recon/picking/batches.hpp"

namespace recon {
namespace {

struct Load {
  Batch batch;
  HostWindows object;
  std::optional<HostWindows> water;
};

/// On the CPU each thread takes a piece through all steps while it is in its cache.
Index piece_size(Device device, const PickPlan& plan, const Batch& batch) {
  const bool whole = !device.is_cpu() || plan.settings.picker == Picker::stereo;
  return whole ? std::ssize(batch.pairs) : std::max(1, 16384 / plan.columns);
}

/// Calls store(measurement, pick), on any thread, for all that the batcher hands out.
template <class Store>
void pick_batches(const Scan& scan, const PickPlan& plan, Device device, Batcher batcher,
                  const Store& store, const std::function<void(Index)>& reached) {
  std::optional<WindowPicker> picker;
  const auto pick = [&](const Load& load) {
    if (!picker) picker.emplace(device, plan);  // here, so that reading goes on while a GPU starts
    const std::vector<Index>& pairs = load.batch.pairs;
    const Index piece = piece_size(device, plan, load.batch);
    run_tasks(ceil_div(std::ssize(pairs), piece), [&](Index task) {
      const Index from = task * piece;
      const Index count = std::min(piece, std::ssize(pairs) - from);
      const Windows object = load.object.upload(device, from, count);
      const Windows water = load.water ? load.water->upload(device, from, count) : Windows{};
      const std::vector found = picker->pick(object, load.water ? &water : nullptr).to_host();
      for (Index i = 0; i < count; ++i) {
        if (pairs[from + i] != Batch::no_pair) store(pairs[from + i], found[i]);
      }
    });
  };

  std::array<Load, 2> loads;
  std::future<void> picking;  // last, so that a failure waits for it before the loads go
  for (int turn = 0; batcher.next(loads[turn].batch); turn = 1 - turn) {
    Load& load = loads[turn];
    load.object.cut(*scan.signals.object, scan.geometry, plan, load.batch);
    if (scan.signals.water) {
      if (!load.water) load.water.emplace();
      load.water->cut(*scan.signals.water, scan.geometry, plan, load.batch);
    }
    if (picking.valid()) picking.get();
    picking = std::async(std::launch::async, pick, std::cref(load));
    reached(batcher.position());
  }
  if (picking.valid()) picking.get();
}

}  // namespace

void pick_traces(const Scan& scan, const PickPlan& plan, Device device, Index first,
                 std::span<TracePick> picks, const Observer& observer) {
  const Index last = first + std::ssize(picks);
  const auto progress = [&](const char* stage) {
    return [&, stage](Index at) {
      observer.progress(stage, double(at - first) / double(picks.size()));
    };
  };
  pick_batches(
      scan, plan, device, {scan.geometry, plan, first, last},
      [&](Index at, const TracePick& pick) { picks[at - first] = pick; }, progress("picking"));

  // A small inclusion can delay a few pulses by more than the sampled traces showed. Where water
  // has no pulse to show that there should be one, a later pulse is more likely an echo.
  const auto is_lost = [&](Index at) {
    return std::isnan(picks[at - first].delay) && !std::isnan(picks[at - first].water_time);
  };
  const PickPlan wide = plan.widened(scan.signals.object->format().samples);
  if (plan.settings.max_delay || wide.columns <= plan.columns) return;
  // So long a window holds noise that passes for a pulse, but it is unlike the water's.
  constexpr double most_variance = 0.1;  // squared radians
  const double most_sigma = std::sqrt(most_variance) / (2 * std::numbers::pi * plan.frequency);
  pick_batches(
      scan, wide, device, {scan.geometry, wide, first, last, is_lost},
      [&](Index at, const TracePick& pick) {
        if (pick.sigma < most_sigma) picks[at - first] = pick;
      },
      progress("picking again"));
}

}  // namespace recon
