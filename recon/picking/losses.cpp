#include "recon/picking/losses.hpp"

#include "kernels/runtime/large_vector.hpp"
#include "recon/core/statistics.hpp"
#include "recon/geometry/neighbours.hpp"

namespace recon {
namespace {

constexpr auto decibels_per_log = float(10 / std::numbers::ln10);

/// One ray's, or the sums over several. Losses are in dB at the pulse's frequency.
struct Tally {
  float weight = 0;
  float energy = 0;       ///< relative to water
  float frequency = 0;    ///< midway between the two pulses', relative to the plan's
  float shift_loss = 0;   ///< times the energy, since faint pulses are the distorted ones
  float shift_noise = 0;  ///< of one ray: three standard deviations of the loss by its shift

  void add(const Tally& other, float share) {
    weight += share * other.weight;
    energy += share * other.energy;
    frequency += share * other.frequency;
    shift_loss += share * other.shift_loss;
  }
  [[nodiscard]] float by_energy() const {
    return -decibels_per_log * std::log(energy / weight) * weight / frequency;
  }
  [[nodiscard]] float by_shift() const { return shift_loss / energy; }
};

/// Both estimates are exact for a Gaussian spectrum and attenuation in proportion to frequency.
Tally tally(const TracePick& pick, float delay, const PickPlan& plan) {
  if (std::isnan(delay) || !std::isfinite(pick.loss) || (pick.flags & pick_clipped) != 0) return {};
  const float energy = std::exp(-pick.loss / decibels_per_log);
  const auto per_hertz = float(decibels_per_log * plan.frequency / (plan.spread * plan.spread));
  return {1, energy, (pick.frequency + pick.water_frequency) / float(2 * plan.frequency),
          energy * per_hertz * (pick.water_frequency - pick.frequency),
          3 * per_hertz * float(plan.spread) * std::sqrt(pick.noise_ratio)};
}

/// Gaussian sums over the neighbouring receivers, and then over the neighbouring emitters.
class Pool {
 public:
  Pool(const ScanGeometry& geometry, double width)
      : index_(geometry),
        emitters_(shares(geometry.emitters, width)),
        receivers_(shares(geometry.receivers, width)) {}

  [[nodiscard]] const PairIndex& index() const { return index_; }

  [[nodiscard]] Tally over_receivers(Pair pair, const auto& tally_at) const {
    return sum(
        receivers_[pair.receiver],
        [&](int other) {
          return Pair{pair.emitter, other};
        },
        tally_at);
  }
  [[nodiscard]] Tally over_emitters(Pair pair, const auto& tally_at) const {
    return sum(
        emitters_[pair.emitter],
        [&](int other) {
          return Pair{other, pair.receiver};
        },
        tally_at);
  }

 private:
  using Shares = std::vector<std::pair<int, float>>;

  static std::vector<Shares> shares(std::span<const Point> points, double width) {
    std::vector<Shares> all;
    for (const std::vector<Neighbour>& list : nearest_points(points, 33)) {
      Shares& own = all.emplace_back();
      for (const auto [element, distance] : list) {
        const double z = distance / width;
        if (z < 2.6) own.emplace_back(element, std::exp(-z * z / 2));
      }
    }
    return all;
  }

  [[nodiscard]] Tally sum(const Shares& near, const auto& pair_with, const auto& tally_at) const {
    Tally total;
    for (const auto& [element, share] : near) {
      const Index slot = index_.find(pair_with(element));
      if (slot != PairIndex::absent) total.add(tally_at(slot), share);
    }
    return total;
  }

  PairIndex index_;
  std::vector<Shares> emitters_;
  std::vector<Shares> receivers_;
};

/// Mean absolute values over a sample of the rays, in dB.
struct Evidence {
  double loss = 0;
  double energy_scatter = 0;  ///< of single rays about their zones
  double shift_scatter = 0;
  double disagreement = 0;  ///< between one ray's two estimates, beyond what noise explains

  /// Fine structure alone scatters the losses, and a loss that is the same at all frequencies sets
  /// the estimates apart; diffraction does both.
  [[nodiscard]] double relative_error() const {
    return loss > 0 ? std::min({energy_scatter / loss, disagreement / loss, 1.0}) : 0;
  }

  /// A narrow band shifts too little to be of use. But the shift's scatter mostly averages out
  /// within a zone, while focusing reaches across zones, so it counts for less.
  [[nodiscard]] double share_of_shift() const {
    return std::min(0.55, 1 / (1 + std::pow(0.4 * shift_scatter / energy_scatter, 2)));
  }
};

Evidence gather_evidence(const ScanGeometry& geometry, const Pool& pool, const auto& tally_at) {
  Evidence sums;
  for (const Index at : spread_indices(geometry.positions() * geometry.per_position(), 2048)) {
    const Tally own = tally_at(at);
    if (own.weight == 0) continue;
    const Index slot = at % geometry.per_position();
    const Tally zone = pool.over_emitters(geometry.pair(slot), [&](Index row) {
      return pool.over_receivers(geometry.pair(row),
                                 [&](Index i) { return tally_at(at - slot + i); });
    });
    sums.loss += std::abs(zone.by_energy());
    sums.energy_scatter += std::abs(own.by_energy() - zone.by_energy());
    sums.shift_scatter += std::abs(own.by_shift() - zone.by_shift());
    sums.disagreement +=
        std::max(0.0F, std::abs(own.by_energy() - own.by_shift()) - own.shift_noise);
  }
  return sums;
}

double fresnel_width(const ScanGeometry& geometry, const PickPlan& plan) {
  std::vector<double> lengths;
  for (const Index at : spread_indices(geometry.per_position(), 1024))
    lengths.push_back(geometry.length(at));
  return std::sqrt(quantile(lengths, 0.75) * plan.speed / plan.frequency);
}

}  // namespace

void estimate_losses(const ScanGeometry& geometry, const PickPlan& plan,
                     std::span<const TracePick> picks, Readings& readings) {
  const auto tally_at = [&](Index at) { return tally(picks[at], readings.delay[at], plan); };
  const Pool pool(geometry, 0.3 * fresnel_width(geometry, plan));
  const Evidence evidence = gather_evidence(geometry, pool, tally_at);
  const double error = plan.settings.pool_losses ? evidence.relative_error() : 0;
  const auto pooled_share = float(std::clamp((error - 0.15) / 0.15, 0.0, 1.0));
  const auto shift_share = float(evidence.share_of_shift());
  readings.loss_scatter = pooled_share * error;
  readings.loss = large_vector<float>(std::ssize(picks), NAN);

  std::vector<Tally> rows(pooled_share > 0 ? geometry.per_position() : 0);
  for (Index first = 0; first < std::ssize(picks); first += geometry.per_position()) {
    if (pooled_share > 0) {
      pool.index().for_each([&](Index slot, Pair pair) {
        rows[slot] = pool.over_receivers(pair, [&](Index i) { return tally_at(first + i); });
      });
    }
    pool.index().for_each([&](Index slot, Pair pair) {
      float& loss = readings.loss[first + slot] = tally_at(first + slot).by_energy();
      if (pooled_share == 0) return;
      const Tally zone = pool.over_emitters(pair, [&](Index i) { return rows[i]; });
      loss =
          std::lerp(loss, std::lerp(zone.by_energy(), zone.by_shift(), shift_share), pooled_share);
    });
  }
}

}  // namespace recon
