#include "recon/picking/losses.hpp"

#include "kernels/runtime/large_vector.hpp"
#include "recon/core/statistics.hpp"
#include "recon/geometry/links.hpp"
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

/// Gaussian sums over the measurements of one position.
class Pool {
 public:
  Pool(const ScanGeometry& geometry, double width) : index_(geometry) {
    constexpr int most_neighbours = 33;
    constexpr double reach = 2.6;  // in widths
    for (const Role role : roles) {
      for (const auto& list : nearest_points(of_role(geometry, role), most_neighbours)) {
        Shares& own = shares_[role].emplace_back();
        for (const auto [element, distance] : list) {
          const double z = distance / width;
          if (z < reach) own.emplace_back(element, std::exp(-z * z / 2));
        }
      }
    }
  }

  /// Over the pairs that have a neighbour in place of this one's emitter, or of its receiver.
  [[nodiscard]] Tally over(Role role, Pair pair, const auto& tally_at) const {
    Tally total;
    for (const auto& [element, share] : shares_[role][element_of(pair, role)]) {
      element_of(pair, role) = element;
      const Index slot = index_.find(pair);
      if (slot != PairIndex::absent) total.add(tally_at(slot), share);
    }
    return total;
  }

 private:
  using Shares = std::vector<std::pair<int, float>>;

  PairIndex index_;
  std::array<std::vector<Shares>, 2> shares_;  ///< by role and element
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
    const Tally zone = pool.over(as_emitter, geometry.pair(slot), [&](Index row) {
      return pool.over(as_receiver, geometry.pair(row),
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
  const std::vector lengths = mapped(spread_indices(geometry.per_position(), 1024),
                                     [&](Index at) { return geometry.length(at); });
  return std::sqrt(quantile(lengths, 0.75) * plan.speed / plan.frequency);
}

}  // namespace

void estimate_losses(const ScanGeometry& geometry, const PickPlan& plan,
                     std::span<const TracePick> picks, Readings& readings) {
  const auto tally_at = [&](Index at) { return tally(picks[at], readings.delay[at], plan); };
  const Pool pool(geometry, 0.3 * fresnel_width(geometry, plan));
  const Evidence evidence = gather_evidence(geometry, pool, tally_at);
  const double error = plan.settings.pool_losses ? evidence.relative_error() : 0;
  constexpr double tolerable = 0.15;  // pooling begins at this error, and is complete at twice it
  const auto pooled_share = float(std::clamp(error / tolerable - 1, 0.0, 1.0));
  const auto shift_share = float(evidence.share_of_shift());
  readings.loss_scatter = pooled_share * error;
  readings.loss = large_vector<float>(std::ssize(picks), NAN);

  const ScanGeometry position = one_position(geometry);
  std::vector<Tally> rows(pooled_share > 0 ? geometry.per_position() : 0);
  for (Index first = 0; first < std::ssize(picks); first += geometry.per_position()) {
    if (pooled_share > 0) {
      for_each_measurement(position, [&](Index slot, Pair pair) {
        rows[slot] = pool.over(as_receiver, pair, [&](Index i) { return tally_at(first + i); });
      });
    }
    for_each_measurement(position, [&](Index slot, Pair pair) {
      float& loss = readings.loss[first + slot] = tally_at(first + slot).by_energy();
      if (pooled_share == 0) return;
      const Tally zone = pool.over(as_emitter, pair, [&](Index i) { return rows[i]; });
      loss =
          std::lerp(loss, std::lerp(zone.by_energy(), zone.by_shift(), shift_share), pooled_share);
    });
  }
}

}  // namespace recon
