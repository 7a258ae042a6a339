#include "recon/calibration/element_delays.hpp"

#include <fmt/core.h>

#include <optional>

#include "recon/calibration/array_fit.hpp"
#include "recon/calibration/time_offset.hpp"
#include "recon/core/statistics.hpp"
#include "recon/geometry/neighbours.hpp"

// An object can imitate any delay on an element's shortest rays. But it cannot make an element
// differ from its neighbours by the same time in every direction.

namespace recon {
namespace {

constexpr std::size_t fewest_links = 16;
constexpr int neighbourhood = 8;
/// Relative to the times. A smaller delay does no harm.
constexpr double least_delay = 1e-4;

/// The standard deviation about zero, but for outliers; infinite for too few numbers.
double spread(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  for (double& value : values) value = std::abs(value);
  return 2 * values.size() < fewest_links ? INFINITY : quantile(std::move(values), 0.8) / 1.28;
}

/// Of the object. The speeds along whole rays show only a part of it.
double likely_contrast(const std::vector<double>& speeds, double usual) {
  std::vector<double> excesses;
  for (const Index i : spread_indices(std::ssize(speeds), 4096))
    excesses.push_back(speeds[i] / usual - 1);
  return std::min(0.1, 30 * spread(std::move(excesses)));
}

/// The times, and a term for every element as fitted to the shortest of them.
struct Fit {
  const ScanGeometry& geometry;
  const std::vector<float>& tof;
  const std::vector<Link>& links;  ///< of all lengths
  const ArrayFit& calibration;
  double contrast;  ///< of the object, which delays an element that stands further back
  double noise;     ///< s
  mutable std::optional<PairIndex> index;  ///< made at first use, which few sound scans have

  /// What the fit leaves of a pair's time in the shot of `at`; NaN if there is none.
  [[nodiscard]] double excess(Index at, Pair pair) const {
    if (!index) index.emplace(geometry);
    const Index slot = index->find(pair);
    if (slot == PairIndex::absent) return NAN;
    const float time = tof[at - at % geometry.per_position() + slot];
    if (!is_time(time)) return NAN;
    return time - geometry.length(pair) / calibration.speed - calibration.delays(pair);
  }
};

/// The emitters or the receivers.
class Side {
 public:
  Side(const Fit& fit, const std::vector<Point>& positions, const std::vector<double>& terms,
       std::int32_t Pair::*end)
      : fit_(fit),
        terms_(terms),
        end_(end),
        links_(terms.size()),
        around_(terms.size()),
        nearest_(nearest_points(positions, 1 + neighbourhood)) {
    for (const Link& link : fit.links) links_[link.pair.*end].push_back(&link);
    for (int element = 0; element < std::ssize(terms); ++element) {
      around_[element] = among_neighbours(element, [&](int other) { return terms[other]; });
      if (links_[element].size() >= fewest_links && !std::isnan(around_[element]))
        known_.push_back(element);
    }
    if (known_.size() < 2 * neighbourhood) known_.clear();
    unevenness_ = 1.48 * typical([&](int element) { return std::abs(apart(element)); });
  }

  /// Whether the terms exceed the noise, and differ about as much between next neighbours as
  /// between further ones.
  [[nodiscard]] bool looks_random() const {
    const auto step_to = [&](int rank) {
      return typical([&](int element) {
        return std::abs(terms_[element] - terms_[nearest_[element][rank].element]);
      });
    };
    return known_.size() >= 5 * neighbourhood && unevenness_ > fit_.noise &&
           step_to(1) > 0.6 * step_to(neighbourhood);
  }

  /// Whether the rays of all lengths bear that out.
  [[nodiscard]] bool is_surely_random() const {
    return looks_random() && unevenness_ > typical([&](int element) { return doubt(element); }, 32);
  }

  /// Every term, but for what neighbours share beyond chance, which may be the object's.
  [[nodiscard]] std::vector<double> all_delays() const {
    const double usual = typical([&](int element) { return terms_[element]; });
    const auto shared = [&](int element) { return around_[element] - usual; };
    const double chance = 0.4 * unevenness_;  // of a median of eight
    const bool is_chance = typical([&](int element) { return std::abs(shared(element)); }) < chance;
    std::vector<double> delays(terms_.size());
    for (const int element : known_) {
      const bool is_own = is_chance && std::abs(shared(element)) < 4 * chance;
      delays[element] = apart(element) + (is_own ? shared(element) : 0);
    }
    return delays;
  }

  /// Those of single elements whose neighbours agree, and 0 for the rest.
  [[nodiscard]] std::vector<double> outlying_delays() const {
    std::vector<double> delays(terms_.size());
    for (const int element : known_) {
      const auto discord = [&](int other) { return std::abs(terms_[other] - around_[element]); };
      const double bound = std::abs(apart(element)) / 5;
      if (bound > fit_.noise && bound > 2 * among_neighbours(element, discord) &&
          bound > doubt(element))
        delays[element] = apart(element);
    }
    return delays;
  }

 private:
  /// The median over a sample of the elements.
  [[nodiscard]] double typical(const std::function<double(int)>& value, Index most = 512) const {
    std::vector<double> values;
    for (const Index i : spread_indices(std::ssize(known_), most))
      values.push_back(value(known_[i]));
    return median(std::move(values));
  }

  /// The median over the neighbours that have rays and a value.
  [[nodiscard]] double among_neighbours(int element,
                                        const std::function<double(int)>& value) const {
    std::vector<double> values;
    for (const Neighbour other : std::span(nearest_[element]).subspan(1)) {
      const double found = links_[other.element].empty() ? NAN : value(other.element);
      if (!std::isnan(found)) values.push_back(found);
    }
    return (quantile(values, 0.45) + quantile(values, 0.55)) / 2;
  }

  [[nodiscard]] double apart(int element) const { return terms_[element] - around_[element]; }

  /// For each of its rays, value(measurement, pair) less that of its neighbours' to the same end.
  [[nodiscard]] std::vector<double> against_neighbours(
      int element, const std::function<double(Index, Pair)>& value) const {
    std::vector<double> differences;
    for (const Link* link : links_[element]) {
      const auto from = [&](int other) {
        Pair pair = link->pair;
        pair.*end_ = other;
        return value(link->at, pair);
      };
      differences.push_back(from(element) - among_neighbours(element, from));
    }
    return differences;
  }

  /// In s: what the fit leaves between it and its neighbours, or what an object could put there.
  [[nodiscard]] double doubt(int element) const {
    const auto length = [&](Index, Pair pair) { return fit_.geometry.length(pair); };
    const auto excess = [&](Index at, Pair pair) { return fit_.excess(at, pair); };
    const double recess = std::abs(median(against_neighbours(element, length)));
    return std::max(spread(against_neighbours(element, excess)),
                    fit_.contrast * recess / fit_.calibration.speed);
  }

  const Fit& fit_;
  const std::vector<double>& terms_;
  std::int32_t Pair::*end_;
  std::vector<std::vector<const Link*>> links_;
  std::vector<double> around_;  ///< s, the median of the neighbours' terms
  std::vector<std::vector<Neighbour>> nearest_;
  std::vector<int> known_;  ///< the elements that can be judged
  double unevenness_ = 0;   ///< s, the standard deviation of `apart`
};

ElementTerms own_delays(const Fit& fit) {
  const ElementTerms& terms = fit.calibration.delays;
  const Side emitters(fit, fit.geometry.emitters, terms.emitters, &Pair::emitter);
  const Side receivers(fit, fit.geometry.receivers, terms.receivers, &Pair::receiver);
  const bool channels_differ = emitters.is_surely_random() || receivers.is_surely_random();
  const auto delays_of = [&](const Side& side) {
    return channels_differ && side.looks_random() ? side.all_delays() : side.outlying_delays();
  };
  return {.emitters = delays_of(emitters), .receivers = delays_of(receivers)};
}

/// Such as "receiver 4 (2e-06 s)"; empty when all are 0.
std::string describe(const std::vector<double>& delays, std::string_view noun) {
  const Index count = std::ssize(delays) - std::ranges::count(delays, 0.0);
  if (count == 0) return {};
  const auto worst = std::ranges::max_element(delays, {}, [](double d) { return std::abs(d); });
  const std::string named = fmt::format("{} {} ({:.3g} s)", noun, worst - delays.begin(), *worst);
  return count == 1 ? named : fmt::format("{} {}s, most of all {}", count, noun, named);
}

}  // namespace

ElementTerms find_element_delays(const std::vector<float>& tof, const ScanGeometry& geometry,
                                 const Observer& observer) {
  // Where so few pairs are measured, neighbours have no far ends in common.
  if (std::ssize(geometry.emitters) * std::ssize(geometry.receivers) > 32 * geometry.per_position())
    return {};
  const auto is_given = [&](Index at) { return is_time(tof[at]); };
  const LinkValues speeds(sample_links(geometry, is_given), [&](const Link& link) {
    return is_given(link.at) ? link.length / tof[link.at] : NAN;
  });
  const double speed = median(speeds.values);
  const LinkValues shortest = plausible_times(outermost_links(geometry, speeds.links), tof, speed);
  if (shortest.links.empty()) return {};

  const ArrayFit calibration = calibrate_delays(geometry, shortest, speed, false);
  const double contrast = likely_contrast(speeds.values, speed);
  const double noise = std::max(calibration.delays.scatter, least_delay * median(shortest.values));
  ElementTerms delays = own_delays({geometry, tof, speeds.links, calibration, contrast, noise});
  const std::string sending = describe(delays.emitters, "emitter");
  const std::string receiving = describe(delays.receivers, "receiver");
  if (sending.empty() && receiving.empty()) return {};

  observer.warn(
      fmt::format("channel delays are taken off /tof, at {}{}{}; elements are counted from 0",
                  sending, sending.empty() || receiving.empty() ? "" : " and ", receiving));
  return delays;
}

}  // namespace recon
