#include "recon/picking/batches.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace recon {
namespace {

/// Enough to fill a GPU, yet little memory.
constexpr Index batch_samples = 3 << 20;

/// One read stays in a core's cache until its windows are cut.
constexpr Index read_bytes = 384 << 10;

}  // namespace

Batcher::Batcher(const ScanGeometry& geometry, const PickPlan& plan, Index first, Index last,
                 Choice is_wanted)
    : geometry_(geometry),
      capacity_(std::max<Index>(1, batch_samples / plan.columns)),
      gap_(plan.settings.picker == Picker::stereo ? plan.settings.stereo_rows / 2 : 0),
      at_(first),
      last_(last),
      is_wanted_(std::move(is_wanted)) {
  if (plan.settings.average) chain_repeats();
}

void Batcher::chain_repeats() {
  const std::vector<Pair>& pairs = geometry_.pairs;
  const auto key = [](Pair pair) { return std::pair(pair.emitter, pair.receiver); };
  if (std::ranges::adjacent_find(pairs, std::greater_equal{}, key) == pairs.end()) return;
  std::vector<std::int32_t> order(pairs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int32_t i) { return key(pairs[i]); });
  repeat_after_.resize(pairs.size());
  is_repeat_.resize(pairs.size());
  for (std::size_t k = 1; k < order.size(); ++k) {
    if (key(pairs[order[k - 1]]) != key(pairs[order[k]])) continue;
    repeat_after_[order[k - 1]] = order[k];
    is_repeat_[order[k]] = true;
  }
}

/// Negative after the last.
Index Batcher::next_repeat(Index at) const {
  if (repeat_after_.empty()) return -1;
  const Index slot = at % geometry_.per_position();
  return repeat_after_[slot] > 0 ? at - slot + repeat_after_[slot] : -1;
}

bool Batcher::next(Batch& batch) {
  batch.pairs.clear();
  batch.traces.clear();
  batch.repeats = 1;
  for (std::int32_t emitter = -1; at_ < last_; ++at_) {
    const Index slot = at_ % geometry_.per_position();
    if (!is_repeat_.empty() && is_repeat_[slot]) continue;
    if (is_wanted_ && !is_wanted_(at_)) continue;
    int repeats = 0;
    for (Index at = at_; at >= 0; at = next_repeat(at)) ++repeats;
    repeats = std::max(repeats, batch.repeats);
    const bool new_gather = std::exchange(emitter, geometry_.pair(slot).emitter) != emitter;
    if (std::ssize(batch.pairs) * repeats >= (new_gather ? capacity_ : 2 * capacity_)) break;
    if (new_gather) batch.pairs.insert(batch.pairs.end(), gap_, Batch::no_pair);
    batch.pairs.push_back(at_);
    batch.repeats = repeats;
  }
  for (Index i = 0; i < std::ssize(batch.pairs); ++i) {
    for (Index at = batch.pairs[i], row = i * batch.repeats; at >= 0; at = next_repeat(at)) {
      batch.traces.push_back({at, row++});
    }
  }
  if (batch.repeats > 1) std::ranges::sort(batch.traces, {}, &Batch::Trace::at);
  return !batch.traces.empty();
}

void HostWindows::cut(const TraceSource& source, const ScanGeometry& geometry, const PickPlan& plan,
                      const Batch& batch) {
  format_ = source.format();
  repeats_ = batch.repeats;
  row_bytes_ = plan.columns * format_.bytes() / format_.samples;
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
  source.share_out(std::ssize(runs), [&](Index i) { cut_run(source, runs[i]); });
}

void HostWindows::cut_run(const TraceSource& source, std::span<const Batch::Trace> run) {
  thread_local std::vector<std::byte> whole;
  whole.resize(std::max<Index>(read_bytes, format_.bytes()));
  source.read(run.front().at % source.traces(), std::ssize(run), whole.data());
  const Index size = format_.bytes() / format_.samples;
  for (Index i = 0; i < std::ssize(run); ++i) {
    const Gate gate = gates_[run[i].row / repeats_];
    if (gate.first == gate.last) continue;
    std::memcpy(&samples_[run[i].row * row_bytes_ + gate.first * size],
                &whole[i * format_.bytes() + (gate.start + gate.first) * size],
                (gate.last - gate.first) * size);
  }
}

Windows HostWindows::upload(Device device, Index first, Index count) const {
  const Index bytes = repeats_ * row_bytes_;
  return {format_,
          repeats_,
          {device, std::span(samples_).subspan(first * bytes, count * bytes)},
          {device, std::span(gates_).subspan(first, count)}};
}

}  // namespace recon
