#include "recon/calibration/faults.hpp"

#include <numeric>

#include "recon/core/statistics.hpp"

namespace recon {
namespace {

/// An element is dead if it is heard this much less often than a good one.
constexpr double dead_share = 0.2;
constexpr double noisy_power = 10;     ///< relative to the median receiver's noise
constexpr double clipped_share = 0.3;  ///< of an element's traces
// Of the agreement between the signs and the traces' polarities, from −1 to 1.
constexpr double clear_majority = 0.3;  ///< for one element: tissue makes a few seem inverted
constexpr double legible = 0.4;         ///< for the median element, to judge any at all
constexpr double near_unanimous = 0.8;  ///< likewise, to believe that many are reversed

using Signs = std::vector<double>;

/// One trace's evidence about its two elements.
struct Vote {
  int emitter;
  int receiver;
  TracePick pick;
};

/// Each list below has the emitters and then the receivers.
class FaultDetector {
 public:
  FaultDetector(const ScanGeometry& geometry, std::span<const Link> links,
                std::span<const TracePick> picks)
      : emitters_(int(geometry.emitters.size())), faults_(emitters_ + geometry.receivers.size()) {
    for (const Link& link : links) {
      if ((picks[link.at].flags & pick_tried) == 0) continue;
      votes_.push_back({link.pair.emitter, emitters_ + link.pair.receiver, picks[link.at]});
    }
  }

  /// A trace that holds nothing at all was perhaps left out, as half of a ring's pairs often are.
  /// Then a transducer that has traces in one of its roles may have none in the other.
  void find_dead(bool has_two_roles) {
    const auto is_empty = [](const Vote& vote) { return !is_recorded(vote.pick); };
    const auto empty = means(is_empty);
    const bool is_sparse = std::ranges::count_if(votes_, is_empty) >= std::ssize(votes_) / 3;
    std::erase_if(votes_, is_empty);
    const auto heard = means([](const Vote& vote) { return (vote.pick.flags & pick_heard) != 0; });
    const double good = quantile(heard, 0.75);
    mark(fault_dead, [&](int element) {
      if (empty[element] < 1) return !(heard[element] > dead_share * good);
      const bool is_spared =
          has_two_roles && is_sparse && empty[(element + emitters_) % empty.size()] < 1;
      return empty[element] == 1 && !is_spared;
    });
    std::erase_if(votes_, [&](const Vote& vote) {
      return ((faults_[vote.emitter] | faults_[vote.receiver]) & fault_dead) != 0;
    });
  }

  /// Only a receiver adds noise. In traces without any, what passes for it is the pulse's coda.
  void find_noisy(double pulse_power) {
    const auto level = means([&](const Vote& vote) {
      return std::log(std::max<double>(vote.pick.noise, 1e-6 * pulse_power));
    });
    const double usual = median({level.begin() + emitters_, level.end()});
    mark(fault_noisy, [&](int element) {
      return element >= emitters_ && level[element] > usual + std::log(noisy_power);
    });
  }

  /// A receiver that clips does so for every emitter, so emitters answer only for what is left.
  void find_clipped() {
    const auto clipped = [&](const Vote& vote) {
      if ((faults_[vote.receiver] & fault_clipped) != 0) return double(NAN);
      return (vote.pick.flags & pick_clipped) != 0 ? 1.0 : 0.0;
    };
    for (const bool receiving : {true, false}) {
      const auto share = means(clipped);
      mark(fault_clipped, [&](int element) {
        return (element >= emitters_) == receiving && share[element] > clipped_share;
      });
    }
  }

  /// Marks those against the majority of their role, and notes the object's signs. Returns whether
  /// the two majorities differ.
  bool find_reversed(PickFlag flag, float TracePick::*time) {
    const Signs signs = factorise(flag, time);
    const std::array usual = majorities(signs);
    const auto voted = means([](const Vote& vote) { return vote.pick.delay; });
    mark(fault_reversed, [&](int element) {
      return !std::isnan(voted[element]) && signs[element] != usual[element >= emitters_];
    });
    mark(negative_sign, [&](int element) { return flag == pick_inverted && signs[element] < 0; });
    return usual[0] != usual[1];
  }

  [[nodiscard]] Faults result(bool shot_inverted) const {
    const auto split = faults_.begin() + emitters_;
    return {{faults_.begin(), split}, {split, faults_.end()}, shot_inverted};
  }

 private:
  /// Signs whose products best explain which traces have `flag`.
  [[nodiscard]] Signs factorise(PickFlag flag, float TracePick::*time) const {
    const auto polarity = [&](const Vote& vote) {
      return std::isnan(vote.pick.*time) ? NAN : (vote.pick.flags & flag) != 0 ? -1.0 : 1.0;
    };
    Signs signs = leading_signs(polarity);
    const auto agreements = [&] {
      return means([&](const Vote& vote) {
        return polarity(vote) * signs[vote.emitter] * signs[vote.receiver];
      });
    };
    // Noise and clipping hide a narrow band's polarity. Then only a few are taken to be reversed.
    if (!(median(agreements()) > near_unanimous)) {
      std::ranges::fill(signs, 1);
      if (median(agreements()) < -clear_majority)
        std::fill(signs.begin() + emitters_, signs.end(), -1);
    }
    const std::vector agreement = agreements();
    const std::array usual = majorities(signs);
    const bool is_legible = median(agreement) > legible;
    for (int element = 0; is_legible && element < std::ssize(signs); ++element) {
      if (agreement[element] < -clear_majority) signs[element] = -signs[element];
      if (!(std::abs(agreement[element]) > clear_majority))
        signs[element] = usual[element >= emitters_];
    }
    return signs;
  }

  /// By power iteration from one pair, which is not misled when half of the array is reversed.
  [[nodiscard]] Signs leading_signs(const auto& polarity) const {
    std::vector<double> values(faults_.size(), 1e-6);
    const auto is_cast = [&](const Vote& vote) { return !std::isnan(polarity(vote)); };
    if (const auto seed = std::ranges::find_if(votes_, is_cast); seed != votes_.end())
      values[seed->emitter] = 1;
    for (int round = 0; round < 6; ++round) {
      const bool to_receivers = round % 2 == 0;
      const auto implied = means([&](const Vote& vote) {
        return polarity(vote) * values[to_receivers ? vote.emitter : vote.receiver];
      });
      for (int element = 0; element < std::ssize(values); ++element) {
        if ((element >= emitters_) == to_receivers) values[element] = implied[element];
      }
    }
    return mapped(values, [](double value) { return value < 0 ? -1 : 1; });
  }

  /// The commoner sign of the emitters, and that of the receivers.
  [[nodiscard]] std::array<double, 2> majorities(const Signs& signs) const {
    const auto split = signs.begin() + emitters_;
    return {std::copysign(1.0, std::reduce(signs.begin(), split)),
            std::copysign(1.0, std::reduce(split, signs.end()))};
  }

  /// Each element's mean of value(vote), where that is not NaN.
  [[nodiscard]] std::vector<double> means(const std::function<double(const Vote&)>& value) const {
    std::vector<double> sums(faults_.size());
    std::vector<double> counts(faults_.size());
    for (const Vote& vote : votes_) {
      const double term = value(vote);
      if (std::isnan(term)) continue;
      for (const int element : {vote.emitter, vote.receiver})
        sums[element] += term, ++counts[element];
    }
    std::ranges::transform(sums, counts, sums.begin(), std::divides{});
    return sums;
  }

  void mark(Fault fault, const std::function<bool(int)>& has_it) {
    for (int element = 0; element < std::ssize(faults_); ++element) {
      if (has_it(element)) faults_[element] |= fault;
    }
  }

  int emitters_;
  std::vector<std::uint8_t> faults_;
  std::vector<Vote> votes_;
};

}  // namespace

Faults find_faults(const ScanGeometry& geometry, std::span<const Link> links,
                   std::span<const TracePick> picks, bool has_water, double pulse_power) {
  FaultDetector detector(geometry, links, picks);
  detector.find_dead(geometry.emitters == geometry.receivers);
  detector.find_noisy(pulse_power);
  detector.find_clipped();
  if (has_water) detector.find_reversed(pick_water_inverted, &TracePick::water_time);
  const bool inverted = detector.find_reversed(pick_inverted, &TracePick::delay);
  // The model pulse may itself be from a reversed element.
  return detector.result(inverted && has_water);
}

DeadElements Faults::having(int faults) const {
  DeadElements found;
  for (const Role role : roles) {
    for (int element = 0; element < std::ssize(of_role(*this, role)); ++element) {
      if ((of_role(*this, role)[element] & faults) != 0) of_role(found, role).push_back(element);
    }
  }
  return found;
}

std::string name_faulty(const Faults& faults, Fault fault, const ScanGeometry& geometry) {
  return name_elements(faults.having(fault), geometry);
}

}  // namespace recon
