#include "recon/calibration/element_fit.hpp"

#include <numeric>

#include "recon/core/statistics.hpp"
#include "recon/geometry/neighbours.hpp"

namespace recon {

namespace {

constexpr std::array roles{&Pair::emitter, &Pair::receiver};
constexpr std::size_t fewest_links = 4;
constexpr int neighbourhood = 8;

/// In standard deviations: how far one element must differ from its neighbours.
constexpr double outlying = 4.5;

double median_of_finite(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return median(std::move(values));
}

/// Of one role's parts. `noise` is the typical scatter of an element's links.
std::vector<double> clear_parts(std::span<const Point> positions, const std::vector<double>& parts,
                                const std::vector<double>& scatters, double noise,
                                double least_unevenness, bool after_image) {
  const auto nearest = nearest_points(positions, 1 + neighbourhood);
  std::vector<double> around(parts.size(), NAN);
  std::vector<double> discord(parts.size());  // among the neighbours
  std::vector<double> steps;
  for (std::size_t element = 0; element < parts.size(); ++element) {
    std::vector<double> others;
    for (const Neighbour other : std::span(nearest[element]).subspan(1)) {
      if (!std::isnan(scatters[other.element] + scatters[element]))
        others.push_back(parts[other.element]);
    }
    if (others.size() < 2) continue;
    // The second difference, which ignores a trend along the array.
    steps.push_back((parts[element] - (others[0] + others[1]) / 2) / std::sqrt(1.5));
    around[element] = median(others);
    for (double& part : others) part -= around[element];
    discord[element] = robust_scatter(others);
  }
  const double unevenness = robust_scatter(steps);
  const double usual = median_of_finite(around);
  std::vector<double> shared;
  for (const double value : around) {
    if (!std::isnan(value)) shared.push_back(value - usual);
  }
  // Random parts leave a median of eight this large by chance; any more is the object's.
  const double by_chance = std::min(1.0, std::pow(0.6 * unevenness / robust_scatter(shared), 2));
  const bool all_differ = steps.size() >= 2 * neighbourhood && unevenness > least_unevenness;

  std::vector<double> clear(parts.size());
  for (std::size_t element = 0; element < parts.size(); ++element) {
    const double apart = parts[element] - around[element];
    const double own = parts[element] - usual;
    if (after_image && std::abs(own) > outlying * std::max(scatters[element], noise)) {
      clear[element] = own;
    } else if (all_differ && !std::isnan(apart)) {
      clear[element] = apart + by_chance * (around[element] - usual);
    } else if (std::abs(apart) >
               outlying * std::max({noise, scatters[element], discord[element]})) {
      clear[element] = apart;
    }
  }
  return clear;
}

}  // namespace

ElementFit::ElementFit(const ScanGeometry& geometry, const LinkValues& seen, bool with_slope)
    : terms{0, std::vector(geometry.emitters.size(), 0.0),
            std::vector(geometry.receivers.size(), 0.0)},
      geometry_(geometry),
      links_(double(seen.links.size())) {
  const std::vector<Link>& links = seen.links;
  const std::array parts{&terms.emitters, &terms.receivers};
  std::array<std::vector<std::vector<double>>, 2> own;  // each element's residuals, in the end
  double middle = 0;
  for (const int role : {0, 1}) {
    own[role].resize(parts[role]->size());
    for (const Link& link : links) own[role][link.pair.*roles[role]].push_back(0);
  }
  for (const Link& link : links) middle += link.length / double(links.size());

  // Backfitting: each kind of unknown in turn takes the weighted least squares of the residual.
  std::vector<double> residuals = seen.values;
  terms.constant = median(residuals);
  for (double& residual : residuals) residual -= terms.constant;
  spread_ = robust_scatter(residuals);
  std::vector<double> weights(links.size(), 1.0);
  const auto backfit = [&](std::span<double> unknowns, const auto& entry_of) {
    std::vector<std::array<double, 2>> sums(unknowns.size());
    for (std::size_t i = 0; i < links.size(); ++i) {
      const auto [column, entry] = entry_of(links[i]);
      sums[column][0] += weights[i] * entry * residuals[i];
      sums[column][1] += weights[i] * entry * entry;
    }
    for (std::size_t k = 0; k < sums.size(); ++k) unknowns[k] += sums[k][0] /= sums[k][1] + 1e-300;
    for (std::size_t i = 0; i < links.size(); ++i) {
      const auto [column, entry] = entry_of(links[i]);
      residuals[i] -= entry * sums[column][0];
    }
  };
  // Few links tie the unknowns closely together, and so need more sweeps.
  const auto sweeps = std::clamp<Index>(200'000 / (std::ssize(links) + 1), 6, 200);
  for (Index sweep = 0; sweep < sweeps; ++sweep) {
    backfit({&terms.constant, 1}, [](const Link&) { return std::pair(0, 1.0); });
    for (const int role : {0, 1}) {
      backfit(*parts[role], [&](const Link& link) {
        const int element = link.pair.*roles[role];
        return std::pair(element, double(own[role][element].size() >= fewest_links));
      });
    }
    if (with_slope) {
      backfit({&slope, 1}, [&](const Link& link) {
        return std::pair(0, std::abs(link.length / middle - 1) > 1e-6 ? link.length - middle : 0);
      });
    }
    scatter = robust_scatter(residuals);
    for (std::size_t i = 0; i < links.size(); ++i)
      weights[i] = robust_weight(residuals[i], scatter);
  }
  terms.constant -= slope * middle;

  for (const int role : {0, 1}) {
    std::vector<std::size_t> filled(own[role].size());
    for (std::size_t i = 0; i < links.size(); ++i) {
      const int element = links[i].pair.*roles[role];
      own[role][element][filled[element]++] = residuals[i];
    }
    for (const auto& values : own[role])
      scatters_[role].push_back(values.size() >= fewest_links ? robust_scatter(values) : NAN);
    const auto fitted = std::ranges::count_if(scatters_[role], [](double s) { return s >= 0; });
    const double mean =
        std::reduce(parts[role]->begin(), parts[role]->end()) / std::max(1.0, double(fitted));
    for (std::size_t k = 0; k < filled.size(); ++k)
      (*parts[role])[k] -= filled[k] >= fewest_links ? mean : 0;
    terms.constant += mean;
  }
}

ElementTerms ElementFit::clear_terms(double least, bool after_image) const {
  // Without an image, the object is part of the noise.
  const double noise = std::max({least, scatter, after_image ? 0 : spread_});
  // Errors of the model do not average out as noise does, so half of the scatter is the least.
  const auto evenness = [&](std::size_t elements) {
    return std::max(
        least, scatter * std::max(after_image ? 0.5 : 3, 3 * std::sqrt(double(elements) / links_)));
  };
  ElementTerms clear{0,
                     clear_parts(geometry_.emitters, terms.emitters, scatters_[0], noise,
                                 evenness(terms.emitters.size()), after_image),
                     clear_parts(geometry_.receivers, terms.receivers, scatters_[1], noise,
                                 evenness(terms.receivers.size()), after_image)};
  const auto is_zero = [](const auto& parts) {
    return std::ranges::count(parts, 0.0) == std::ssize(parts);
  };
  return is_zero(clear.emitters) && is_zero(clear.receivers) ? ElementTerms{} : clear;
}

void ElementFit::mark_misplaced(double large, Faults& faults) const {
  const auto mark = [&](const auto& parts, const auto& scatters, std::vector<std::uint8_t>& marks) {
    marks.resize(parts.size());
    const double usual = median(parts);
    for (std::size_t k = 0; k < parts.size(); ++k) {
      if (std::abs(parts[k] - usual) > large &&
          scatters[k] > outlying * std::max(scatter, large / 100))
        marks[k] |= fault_misplaced;
    }
  };
  mark(terms.emitters, scatters_[0], faults.emitters);
  mark(terms.receivers, scatters_[1], faults.receivers);
}

}  // namespace recon
