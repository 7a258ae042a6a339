#include "recon/picking/pick_traces.hpp"

#include <cstring>
#include <future>
#include <numbers>

#include "recon/geometry/neighbours.hpp"

namespace recon {
namespace {

/// Enough to fill a GPU, yet little memory.
constexpr Index batch_samples = 3 << 20;

/// One read stays in a core's cache until its windows are cut.
constexpr Index read_bytes = 384 << 10;

/// For each slot of a position, the offsets from it of the traces that are averaged there: {0} for
/// a pair that is listed once, and none for a repeat. Without repeats, one entry serves for all
/// slots.
using Repeats = std::vector<std::vector<Index>>;

Repeats find_repeats(const ScanGeometry& geometry) {
  Repeats repeats{{0}};
  const PairIndex index(geometry);
  for (Index slot = 0; slot < std::ssize(geometry.pairs); ++slot) {
    const Index earliest = index.find(geometry.pairs[slot]);
    if (earliest == slot) continue;
    repeats.resize(geometry.pairs.size(), {0});
    repeats[earliest].push_back(slot - earliest);
    repeats[slot].clear();
  }
  return repeats;
}

/// Takes wanted measurements from `at` on, and advances it. A repeated pair is picked where it
/// first occurs.
Batch next_batch(const ScanGeometry& geometry, const PickPlan& plan, const Repeats& repeats,
                 Index& at, Index last, const auto& is_wanted) {
  const Index capacity = std::max<Index>(1, batch_samples / plan.columns);
  const int gap = plan.settings.picker == Picker::stereo ? plan.settings.stereo_rows / 2 : 0;
  Batch batch;
  for (std::int32_t gather = -1; at < last; ++at) {
    const std::vector<Index>& offsets = repeats[at % repeats.size()];
    if (offsets.empty() || !is_wanted(at)) continue;
    const int count = std::max(int(offsets.size()), batch.repeats);
    const std::int32_t emitter = geometry.pair(at % geometry.per_position()).emitter;
    if (std::ssize(batch.pairs) * count >= (emitter == gather ? 2 * capacity : capacity)) break;
    if (emitter != gather) batch.pairs.insert(batch.pairs.end(), gap, Batch::no_pair);
    batch.pairs.push_back(at);
    batch.repeats = count;
    gather = emitter;
  }
  for (Index i = 0; i < std::ssize(batch.pairs); ++i) {
    if (batch.pairs[i] == Batch::no_pair) continue;
    for (Index row = i * batch.repeats;
         const Index offset : repeats[batch.pairs[i] % repeats.size()])
      batch.traces.push_back({batch.pairs[i] + offset, row++});
  }
  if (batch.repeats > 1) std::ranges::sort(batch.traces, {}, &Batch::Trace::at);
  return batch;
}

struct Load {
  Batch batch;
  HostWindows object;
  HostWindows water;
};

/// Picks the wanted ones of the measurements from `first` on, and keeps the picks that are good.
void pick_batches(const Scan& scan, const PickPlan& plan, Device device, Index first,
                  std::span<TracePick> picks, const auto& is_wanted, const auto& is_good,
                  const Observer& observer, const char* stage) {
  const bool has_water = scan.signals.water != nullptr;
  std::optional<WindowPicker> picker;
  const auto pick = [&](const Load& load) {
    if (!picker) picker.emplace(device, plan);  // here, so that reading goes on while a GPU starts
    const std::vector<Index>& pairs = load.batch.pairs;
    // On the CPU each thread takes a piece through all steps while it is in its cache.
    const bool whole = !device.is_cpu() || plan.settings.picker == Picker::stereo;
    const Index piece = whole ? std::ssize(pairs) : std::max(1, 16384 / plan.columns);
    run_tasks(ceil_div(std::ssize(pairs), piece), [&](Index task) {
      const Index from = task * piece;
      const Index count = std::min(piece, std::ssize(pairs) - from);
      const Windows object = load.object.upload(device, from, count);
      const Windows water = has_water ? load.water.upload(device, from, count) : Windows{};
      const std::vector found = picker->pick(object, has_water ? &water : nullptr).to_host();
      for (Index i = 0; i < count; ++i) {
        const Index at = pairs[from + i];
        if (at != Batch::no_pair && is_good(found[i])) picks[at - first] = found[i];
      }
    });
  };

  const Repeats repeats = plan.settings.average ? find_repeats(scan.geometry) : Repeats{{0}};
  std::array<Load, 2> loads;
  std::future<void> picking;  // last, so that a failure waits for it before the loads go
  const Index last = first + std::ssize(picks);
  for (Index at = first, turn = 0; at < last; turn = 1 - turn) {
    Load& load = loads[turn];
    load.batch = next_batch(scan.geometry, plan, repeats, at, last, is_wanted);
    if (load.batch.traces.empty()) break;
    load.object.cut(*scan.signals.object, scan.geometry, plan, load.batch);
    if (has_water) load.water.cut(*scan.signals.water, scan.geometry, plan, load.batch);
    if (picking.valid()) picking.get();
    picking = std::async(std::launch::async, pick, std::cref(load));
    observer.progress(stage, double(at - first) / double(picks.size()));
  }
  if (picking.valid()) picking.get();
}

}  // namespace

void pick_traces(const Scan& scan, const PickPlan& plan, Device device, Index first,
                 std::span<TracePick> picks, const Observer& observer) {
  const auto all = [](const auto&) { return true; };
  pick_batches(scan, plan, device, first, picks, all, all, observer, "picking");

  // A small inclusion can delay a few pulses by more than the sampled traces showed. Where water
  // has no pulse to show that there should be one, a later pulse is more likely an echo.
  const auto was_lost = [&](Index at) { return picks[at - first].is_lost(); };
  const PickPlan wide = plan.widened(scan.signals.object->format().samples);
  if (plan.settings.max_delay || wide.columns <= plan.columns) return;
  // So long a window holds noise that passes for a pulse, but it is unlike the water's.
  constexpr double most_variance = 0.1;  // squared radians
  const double most_sigma = std::sqrt(most_variance) / (2 * std::numbers::pi * plan.frequency);
  const auto is_sure = [&](const TracePick& pick) { return pick.sigma < most_sigma; };
  pick_batches(scan, wide, device, first, picks, was_lost, is_sure, observer, "picking again");
}

void HostWindows::cut(const TraceSource& source, const ScanGeometry& geometry, const PickPlan& plan,
                      const Batch& batch) {
  format_ = source.format();
  repeats_ = batch.repeats;
  const Index size = format_.bytes() / format_.samples;
  row_bytes_ = plan.columns * size;
  if (repeats_ > 1) samples_.clear();  // pairs with fewer repeats must find zeros
  samples_.resize(batch.pairs.size() * repeats_ * row_bytes_);
  gates_.resize(batch.pairs.size());
  std::ranges::transform(batch.pairs, gates_.begin(), [&](Index at) {
    const double length = at == Batch::no_pair ? 0 : geometry.length(at);
    return length > 0 ? plan.gate(format_, length) : Gate{};
  });

  const std::span traces(batch.traces);
  const Index longest = std::max<Index>(1, read_bytes / format_.bytes());
  const Index held = source.traces();
  std::vector<std::span<const Batch::Trace>> runs;
  for (Index first = 0, i = 1; i <= std::ssize(traces); ++i) {
    if (i == std::ssize(traces) || i - first == longest || traces[i].at != traces[i - 1].at + 1 ||
        traces[i].at % held == 0) {
      runs.push_back(traces.subspan(first, i - first));
      first = i;
    }
  }
  source.share_out(std::ssize(runs), [&](Index task) {
    const std::span<const Batch::Trace> run = runs[task];
    thread_local std::vector<std::byte> whole;
    whole.resize(std::max<Index>(read_bytes, format_.bytes()));
    source.read(run.front().at % held, std::ssize(run), whole.data());
    for (Index i = 0; i < std::ssize(run); ++i) {
      const Gate gate = gates_[run[i].row / repeats_];
      if (gate.first == gate.last) continue;
      std::memcpy(&samples_[run[i].row * row_bytes_ + gate.first * size],
                  &whole[i * format_.bytes() + (gate.start + gate.first) * size],
                  (gate.last - gate.first) * size);
    }
  });
}

Windows HostWindows::upload(Device device, Index first, Index count) const {
  const Index bytes = repeats_ * row_bytes_;
  return {format_,
          repeats_,
          {device, std::span(samples_).subspan(first * bytes, count * bytes)},
          {device, std::span(gates_).subspan(first, count)}};
}

}  // namespace recon
