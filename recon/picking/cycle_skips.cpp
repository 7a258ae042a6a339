#include "recon/picking/cycle_skips.hpp"

#include <atomic>
#include <numbers>

#include "kernels/signals/types.hpp"
#include "recon/geometry/neighbours.hpp"

namespace recon {
namespace {

constexpr int per_role = 4;

/// Judges the delays of one position.
class CycleSkipFilter {
 public:
  CycleSkipFilter(const ScanGeometry& geometry, const PairIndex& index, float period)
      : index_(index),
        period_(period),
        reciprocal_(geometry.emitters == geometry.receivers),
        emitters_(nearest_points(geometry.emitters, per_role + 1)),
        receivers_(nearest_points(geometry.receivers, per_role + 1)) {}

  /// The delay as it should be: itself, another or NaN. A clean pulse cannot skip a cycle, so the
  /// neighbours' word alone does not overrule it.
  [[nodiscard]] float verdict(const float* delays, Pair pair, float own, bool is_clean) const {
    const auto at = [&](Pair other) {
      const Index slot = index_.find(other);
      return slot == PairIndex::absent ? NAN : delays[slot];
    };
    std::array<float, std::size_t{2} * per_role> others{};
    int count = 0;
    int agreeing = 0;
    const auto hear = [&](float delay) {
      if (!std::isnan(delay)) others[count++] = delay;
      agreeing += int(std::abs(delay - own) < period_ / 2);
    };
    for (const Neighbour& near : std::span(receivers_[pair.receiver]).subspan(1)) {
      hear(at({pair.emitter, near.element}));
    }
    if (agreeing >= 3) return own;
    for (const Neighbour& near : std::span(emitters_[pair.emitter]).subspan(1)) {
      hear(at({near.element, pair.receiver}));
    }
    if (count < 3 || 2 * agreeing >= count) return own;

    const auto middle = others.begin() + count / 2;
    std::nth_element(others.begin(), middle, others.begin() + count);
    const float expected = *middle;
    const auto close_to = [&](float a) {
      return [=, this](float b) { return std::abs(a - b) < period_ / 4; };
    };
    const bool united =
        4 * std::count_if(others.begin(), others.begin() + count, close_to(expected)) >=
        Index{3} * count;
    const float reverse = reciprocal_ ? at({pair.receiver, pair.emitter}) : NAN;
    // What both directions see is real, however small; and at an edge the neighbours differ too.
    if (close_to(own)(reverse)) return own;
    const bool reverse_is_better = std::abs(reverse - expected) < std::abs(own - expected);
    if ((is_clean || !united) && !reverse_is_better) return own;

    const float target = united ? expected : reverse;
    if (std::abs(own - target) < period_ / 2) return own;
    const float moved = own - period_ * std::round((own - target) / period_);
    const bool skipped = std::abs(own - target) < 2.5F * period_ && close_to(target)(moved);
    return skipped ? moved : NAN;
  }

 private:
  const PairIndex& index_;
  float period_;
  bool reciprocal_;
  std::vector<std::vector<Neighbour>> emitters_;
  std::vector<std::vector<Neighbour>> receivers_;
};

}  // namespace

SkipCounts repair_skips(const ScanGeometry& geometry, double period, std::span<float> delays,
                        std::span<float> sigmas) {
  const PairIndex index(geometry);
  const CycleSkipFilter jury(geometry, index, float(period));
  const double clean_sigma =
      std::sqrt(1.05 * least_phase_variance) * period / (2 * std::numbers::pi);
  std::atomic<Index> repaired = 0;
  std::atomic<Index> rejected = 0;
  for (Index first = 0; first < std::ssize(delays); first += geometry.per_position()) {
    const std::vector before(delays.begin() + first,
                             delays.begin() + first + geometry.per_position());
    index.for_each([&](Index slot, Pair pair) {
      if (std::isnan(before[slot])) return;
      const float delay =
          jury.verdict(before.data(), pair, before[slot], sigmas[first + slot] < clean_sigma);
      if (delay == before[slot]) return;
      delays[first + slot] = delay;
      sigmas[first + slot] *= 2;
      ++(std::isnan(delay) ? rejected : repaired);
    });
  }
  return {repaired, rejected};
}

}  // namespace recon
