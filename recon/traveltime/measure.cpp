#include "recon/traveltime/measure.hpp"

#include <array>
#include <limits>
#include <numeric>

#include "kernels/runtime/error.hpp"
#include "kernels/runtime/large_vector.hpp"
#include "kernels/runtime/vectorize.hpp"
#include "recon/core/statistics.hpp"
#include "recon/scan/mix_ups.hpp"
#include "recon/scan/unit_checks.hpp"

namespace recon {
namespace {

constexpr float missing = std::numeric_limits<float>::quiet_NaN();
constexpr float infinity = std::numeric_limits<float>::infinity();

/// Slots are taken in blocks, so that their lengths are worked out once for all slices.
constexpr Index block = 4096;

/// Turns a scan's times, whichever kind they are, into delays.
class DelayRule {
 public:
  DelayRule(const Readings& readings, const Reference& reference)
      : times_(readings.delay.empty() ? readings.tof.data() : readings.delay.data()),
        water_(readings.delay.empty() && !readings.reference_tof.empty()
                   ? readings.reference_tof.data()
                   : nullptr),
        sigma_(readings.sigma.empty() ? nullptr : readings.sigma.data()),
        travel_share_(readings.delay.empty() && water_ == nullptr
                          ? 1
                          : float(1 - reference.speed / reference.shot_speed)) {}

  /// `travel` is the time through the reference medium. NaN when the measurement is unusable.
  [[nodiscard]] float delay(Index at, float travel) const {
    float value = times_[at];
    if (water_ != nullptr) value = std::min(value, water_[at]) > 0 ? value - water_[at] : missing;
    if (sigma_ != nullptr) value = sigma_[at] == infinity ? missing : value;
    value -= travel_share_ * travel;
    // What rounding leaves of a time through the medium alone is no delay.
    value = std::abs(value) < 3e-7F * travel_share_ * travel ? 0 : value;
    // No medium is fifty times as fast or as slow as its surroundings: that is a placeholder.
    return std::max(-value / 0.98F, value / 49) < travel ? value : missing;
  }

  /// Whether the scan claims a measurement here.
  [[nodiscard]] bool is_given(Index at) const {
    return !std::isnan(times_[at]) && (water_ == nullptr || !std::isnan(water_[at])) &&
           (sigma_ == nullptr || sigma_[at] != infinity);
  }

 private:
  const float* times_;
  const float* water_;
  const float* sigma_;
  float travel_share_;  ///< what remains to be taken off the times, as a share of the travel time
};

struct SlotCounts {
  std::vector<std::uint8_t> states;  ///< SlotState bits
  std::vector<Index> usable;         ///< per slice of the scan
  Index impossible = 0;
};

SlotCounts count_slots(const DelayRule& shared_rule, const Layout& layout, double speed) {
  const Index slots = layout.slots();
  SlotCounts counts{large_vector<std::uint8_t>(slots), std::vector<Index>(layout.slices())};
#pragma omp parallel for schedule(guided) if (slots > 4 * block)
  for (Index first = 0; first < slots; first += block) {
    const Index count = std::min(block, slots - first);
    std::array<float, block> travel;
    std::array<std::uint8_t, block> states;
    for (Index i = 0; i < count; ++i) {
      travel[i] = float(layout.length(first + i) / speed);
      states[i] = travel[i] > 0 ? slot_distinct : 0;
    }
    for (Index slice = 0; slice < layout.slices(); ++slice) {
      int usable = 0;
      int impossible = 0;
      vectorized([&, rule = shared_rule, start = slice * slots + first](auto /*width*/) {
        for (Index i = 0; i < count; ++i) {
          const int good = int(!std::isnan(rule.delay(start + i, travel[i])));
          const int bad = (1 - good) & int(rule.is_given(start + i)) & int(travel[i] > 0);
          states[i] |= good * slot_usable + bad * slot_impossible;
          usable += good;
          impossible += bad;
        }
      });
#pragma omp atomic
      counts.usable[slice] += usable;
#pragma omp atomic
      counts.impossible += impossible;
    }
    std::copy_n(states.begin(), count, &counts.states[first]);
  }
  return counts;
}

/// value(place in the scan, place in the result, travel time) for every ray of every slice.
template <class Value>
std::vector<float> gather(const Measurements& to, const Layout& layout, const Value& value) {
  const Index rays = to.rays.size();
  std::vector<float> values = large_vector<float>(rays * to.slices);
#pragma omp parallel for schedule(guided) if (rays > 4 * block)
  for (Index first = 0; first < rays; first += block) {
    const Index count = std::min(block, rays - first);
    std::array<float, block> travel;
    for (Index i = 0; i < count; ++i) {
      travel[i] = float(layout.length(to.rays.ends[first + i]) / to.reference_speed);
    }
    for (Index slice = 0; slice < to.slices; ++slice) {
      const Index from = layout.scan_slice(slice) * layout.slots();
      const Index start = slice * rays + first;
      vectorized([&](auto /*width*/) {
#pragma omp simd
        for (Index i = 0; i < count; ++i) {
          values[start + i] = value(from + to.origin[first + i], start + i, travel[i]);
        }
      });
    }
  }
  return values;
}

/// NaN when no value is positive.
double typical_sigma(const std::vector<float>& sigma) {
  std::vector<double> sample;
  const auto valid = [&](Index at) { return sigma[at] > 0 && sigma[at] < infinity; };
  for (const Index at : sample_where(std::ssize(sigma), valid)) sample.push_back(sigma[at]);
  return median(sample);
}

/// A sigma of zero would give one ray all the weight, so it counts as unknown.
void repair_sigma(Measurements& measurements, float typical, const Observer& observer) {
  Index repaired = 0;
#pragma omp parallel for reduction(+ : repaired)
  for (Index at = 0; at < std::ssize(measurements.sigma); ++at) {
    float& sigma = measurements.sigma[at];
    if (sigma > 1e-4F * typical && sigma < infinity) continue;
    repaired += Index(!std::isnan(measurements.delay[at]));
    sigma = typical;
  }
  if (repaired == 0) return;
  observer.warn(
      fmt::format("/sigma is zero, negative or NaN for {} times; they get its median, {:.3g} s",
                  repaired, typical));
}

void add_sigma_and_loss(const Scan& scan, const Readings& readings, const Layout& layout,
                        Measurements& measurements, const Observer& observer) {
  const double sigma = typical_sigma(readings.sigma);
  check_sigma_and_frequency(scan, readings, sigma,
                            layout.box().longest() / measurements.reference_speed);
  if (sigma > 0) {
    measurements.sigma =
        gather(measurements, layout, [&](Index at, Index, float) { return readings.sigma[at]; });
    repair_sigma(measurements, float(sigma), observer);
  } else if (!readings.sigma.empty()) {
    observer.warn("/sigma holds no positive value; all times get the same weight");
  }

  if (readings.loss.empty()) return;
  measurements.loss_scatter = readings.loss_scatter;
  const auto megahertz = float(readings.loss_frequency / 1e6);
  measurements.loss = gather(measurements, layout, [&](Index at, Index place, float) {
    const bool usable = std::isfinite(readings.loss[at]) && !std::isnan(measurements.delay[place]);
    return usable ? readings.loss[at] / megahertz : missing;
  });
  if (std::ranges::all_of(measurements.loss, [](float loss) { return std::isnan(loss); })) {
    observer.warn("/loss holds no usable value; there will be no attenuation map");
    measurements.loss = {};
  }
}

void report(const Findings& findings, const SlotCounts& counts, const Layout& layout,
            const char* dataset, const DeadElements& named, const Observer& observer) {
  if (!std::ranges::includes(named.emitters, findings.dead.emitters) ||
      !std::ranges::includes(named.receivers, findings.dead.receivers)) {
    observer.warn(fmt::format("no usable time for {} (counted from 0): {} pairs dropped",
                              name_elements(findings.dead, layout.geometry()),
                              findings.dead.pairs));
  }
  if (findings.impossible > 0) {
    observer.warn(
        fmt::format("{} values of {} mean a zero, negative or absurd time and are dropped",
                    findings.impossible, dataset));
  }
  if (const auto empty = std::ranges::count(counts.usable, 0); empty > 0) {
    observer.warn(fmt::format("{} of {} slices hold no usable time and show the reference medium",
                              empty, layout.slices()));
  }
}

}  // namespace

std::pair<Measurements, Findings> measure(const Scan& scan, const Picks& picks,
                                          const Calibration& calibration, const Layout& layout,
                                          const Observer& observer) {
  const Readings& readings = picks.readings_of(scan);
  const char* const dataset = readings.delay.empty() ? "/tof" : "/delay";
  Findings findings{calibration.medium ? *calibration.medium
                                       : find_reference(scan, readings, layout)};
  if (readings.delay.empty()) check_for_mix_ups(scan, layout);
  const DelayRule rule(readings, findings.reference);
  SlotCounts counts = count_slots(rule, layout, findings.reference.speed);
  findings.used = std::reduce(counts.usable.begin(), counts.usable.end());
  findings.impossible = counts.impossible;
  if (findings.used == 0) {
    throw InputError("{}: {} holds no usable time between two distinct elements; check it",
                     scan.name, dataset);
  }
  findings.dead = find_dead_elements(layout, counts.states);
  report(findings, counts, layout, dataset, calibration.faults.having(faults_left_out), observer);

  for (std::uint8_t& state : counts.states) state &= slot_usable;
  std::vector<Index> origin = flagged(counts.states);
  RaySet rays = layout.rays(origin);
  rays.whole = ray_statistics(rays);  // several later stages ask
  Measurements measurements{.rays = std::move(rays),
                            .origin = std::move(origin),
                            .slices = layout.slices(),
                            .reference_speed = findings.reference.speed,
                            .frequency = readings.loss_frequency};
  measurements.delay = gather(measurements, layout, [rule](Index at, Index, float travel) {
    return rule.delay(at, travel);
  });
  add_sigma_and_loss(scan, readings, layout, measurements, observer);
  return {std::move(measurements), std::move(findings)};
}

}  // namespace recon
