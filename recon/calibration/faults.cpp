#include "recon/calibration/faults.hpp"

#include <numeric>

#include "recon/core/statistics.hpp"

namespace recon {
namespace {

using Signs = std::vector<std::int8_t>;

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

  void find_dead() {
    // A trace that holds nothing at all was perhaps left out, as half of a ring's pairs often are.
    const auto heard = means([](const Vote& vote) {
      return (vote.pick.flags & pick_heard) != 0 ? 1 : vote.pick.noise > 0 ? 0 : NAN;
    });
    const auto tried = means([](const Vote&) { return 1; });
    const double usual = typical(heard, 0.75);
    mark(fault_dead,
         [&](int element) { return tried[element] > 0 && !(heard[element] > usual / 5); });
    std::erase_if(votes_, [&](const Vote& vote) {
      return ((faults_[vote.emitter] | faults_[vote.receiver]) & fault_dead) != 0;
    });
  }

  /// Only a receiver adds noise. In traces without any, what passes for it is the pulse's coda.
  void find_noisy(double pulse_power) {
    const auto level = means([&](const Vote& vote) {
      return std::log(std::max<double>(vote.pick.noise, 1e-6 * pulse_power));
    });
    const double usual = typical({level.begin() + emitters_, level.end()}, 0.5);
    mark(fault_noisy, [&](int element) {
      return element >= emitters_ && level[element] > usual + std::log(10);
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
        return (element >= emitters_) == receiving && share[element] > 0.3;
      });
    }
  }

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
    if (!(typical(agreements(), 0.5) > 0.8)) {
      std::ranges::fill(signs, 1);
      if (typical(agreements(), 0.5) < -0.3) std::fill(signs.begin() + emitters_, signs.end(), -1);
    }
    const std::vector agreement = agreements();
    const std::array usual = majorities(signs);
    const bool is_legible = typical(agreement, 0.5) > 0.4;
    for (int element = 0; is_legible && element < std::ssize(signs); ++element) {
      // Through tissue a few pulses only seem inverted, so it takes a clear majority.
      if (agreement[element] < -0.3) signs[element] = std::int8_t(-signs[element]);
      if (!(std::abs(agreement[element]) > 0.3)) signs[element] = usual[element >= emitters_];
    }
    return signs;
  }

  /// Marks those against the majority of their role, and returns the product of the majorities.
  int mark_reversed(const Signs& signs) {
    const std::array usual = majorities(signs);
    const auto voted = means([](const Vote& vote) { return vote.pick.delay; });
    mark(fault_reversed, [&](int element) {
      return !std::isnan(voted[element]) && signs[element] != usual[element >= emitters_];
    });
    return usual[0] * usual[1];
  }

  [[nodiscard]] Faults result(const Signs& signs, bool shot_inverted) const {
    return {{faults_.begin(), faults_.begin() + emitters_},
            {faults_.begin() + emitters_, faults_.end()},
            shot_inverted,
            {signs.begin(), signs.begin() + emitters_},
            {signs.begin() + emitters_, signs.end()}};
  }

 private:
  struct Vote {
    int emitter;
    int receiver;
    TracePick pick;
  };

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
      const int first = to_receivers ? emitters_ : 0;
      std::copy_n(&implied[first], to_receivers ? values.size() - emitters_ : emitters_,
                  &values[first]);
    }
    Signs signs(values.size());
    std::ranges::transform(values, signs.begin(), [](double value) { return value < 0 ? -1 : 1; });
    return signs;
  }

  /// The commoner sign of the emitters, and that of the receivers.
  [[nodiscard]] std::array<std::int8_t, 2> majorities(const Signs& signs) const {
    const auto of = [](auto first, auto last) {
      return std::int8_t(std::accumulate(first, last, 0) < 0 ? -1 : 1);
    };
    return {of(signs.begin(), signs.begin() + emitters_),
            of(signs.begin() + emitters_, signs.end())};
  }

  /// Each element's mean of value(vote), where that is not NaN.
  template <class Value>
  [[nodiscard]] std::vector<double> means(const Value& value) const {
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

  static double typical(std::vector<double> values, double fraction) {
    std::erase_if(values, [](double value) { return std::isnan(value); });
    return quantile(std::move(values), fraction);
  }

  template <class Predicate>
  void mark(Fault fault, const Predicate& has_it) {
    for (int element = 0; element < std::ssize(faults_); ++element) {
      if (has_it(element)) faults_[element] |= fault;
    }
  }

  int emitters_;
  std::vector<std::uint8_t> faults_;
  std::vector<Vote> votes_;
};

/// An element that works in one role may have been left out of the other.
void pardon_unrecorded(std::span<const Link> links, std::span<const TracePick> picks,
                       Faults& faults) {
  std::vector<bool> sent(faults.emitters.size());
  std::vector<bool> received(sent.size());
  Index empty = 0;
  for (const Link& link : links) {
    const bool recorded = is_recorded(picks[link.at]);
    if (recorded) sent[link.pair.emitter] = received[link.pair.receiver] = true;
    empty += Index(!recorded);
  }
  if (empty < std::ssize(links) / 3) return;
  for (std::size_t element = 0; element < sent.size(); ++element) {
    if (sent[element] == received[element]) continue;
    (sent[element] ? faults.receivers : faults.emitters)[element] &= ~fault_dead;
  }
}

}  // namespace

Faults find_faults(const ScanGeometry& geometry, std::span<const Link> links,
                   std::span<const TracePick> picks, bool has_water, double pulse_power) {
  FaultDetector poll(geometry, links, picks);
  poll.find_dead();
  poll.find_noisy(pulse_power);
  poll.find_clipped();
  if (has_water) poll.mark_reversed(poll.factorise(pick_water_inverted, &TracePick::water_time));
  const Signs signs = poll.factorise(pick_inverted, &TracePick::delay);
  const bool inverted = poll.mark_reversed(signs) < 0;
  // The model pulse may itself be from a reversed element.
  Faults faults = poll.result(signs, inverted && has_water);
  if (geometry.emitters == geometry.receivers) pardon_unrecorded(links, picks, faults);
  return faults;
}

DeadElements Faults::having(int faults) const {
  const auto among = [&](std::span<const std::uint8_t> elements) {
    std::vector<int> found;
    for (int element = 0; element < std::ssize(elements); ++element) {
      if ((elements[element] & faults) != 0) found.push_back(element);
    }
    return found;
  };
  return {among(emitters), among(receivers)};
}

std::string name_faulty(const Faults& faults, Fault fault, const ScanGeometry& geometry) {
  return name_elements(faults.having(fault), geometry);
}

}  // namespace recon
