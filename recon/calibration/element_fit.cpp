#include "recon/calibration/element_fit.hpp"

#include <numeric>

#include "recon/core/statistics.hpp"
#include "recon/geometry/neighbours.hpp"

namespace recon {

namespace {

constexpr int fewest_links = 4;
constexpr int neighbourhood = 8;

/// In standard deviations: how far one element must differ from its neighbours.
constexpr double outlying = 4.5;

/// ElementFit::clear_terms for one role. `noise` is the typical scatter of an element's links.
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
  const double usual = median(around);
  const std::vector shared = mapped(around, [&](double value) { return value - usual; });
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
  ElementTerms counts = terms;  // of each element's links
  double middle = 0;
  for (const Link& link : links) {
    for (const Role role : roles) ++of_role(counts, role)[element_of(link.pair, role)];
    middle += link.length / links_;
  }

  // Backfitting: each kind of unknown in turn takes the weighted least squares of the residual.
  std::vector<double> residuals = seen.values;
  terms.constant = median(residuals);
  for (double& residual : residuals) residual -= terms.constant;
  spread_ = robust_scatter(residuals);
  std::vector<double> weights(links.size(), 1.0);
  const auto backfit = [&](std::span<double> unknowns, const auto& entry_of) {
    std::vector<double> steps(unknowns.size());
    std::vector<double> curvatures(unknowns.size());
    for (std::size_t i = 0; i < links.size(); ++i) {
      const auto [column, entry] = entry_of(links[i]);
      steps[column] += weights[i] * entry * residuals[i];
      curvatures[column] += weights[i] * entry * entry;
    }
    for (std::size_t k = 0; k < steps.size(); ++k) {
      if (curvatures[k] > 0) steps[k] /= curvatures[k];
      unknowns[k] += steps[k];
    }
    for (std::size_t i = 0; i < links.size(); ++i) {
      const auto [column, entry] = entry_of(links[i]);
      residuals[i] -= entry * steps[column];
    }
  };
  // Few links tie the unknowns closely together, and so need more sweeps.
  const auto sweeps = std::clamp<Index>(200'000 / (std::ssize(links) + 1), 6, 200);
  for (Index sweep = 0; sweep < sweeps; ++sweep) {
    backfit({&terms.constant, 1}, [](const Link&) { return std::pair(0, 1.0); });
    for (const Role role : roles) {
      backfit(of_role(terms, role), [&](const Link& link) {
        const int element = element_of(link.pair, role);
        return std::pair(element, double(of_role(counts, role)[element] >= fewest_links));
      });
    }
    if (with_slope) {
      backfit({&slope, 1}, [&](const Link& link) {
        return std::pair(0, std::abs(link.length / middle - 1) > 1e-6 ? link.length - middle : 0);
      });
    }
    scatter = robust_scatter(residuals);
    weights = mapped(residuals, [&](double residual) { return robust_weight(residual, scatter); });
  }
  terms.constant -= slope * middle;

  for (const Role role : roles) {
    std::vector<double>& parts = of_role(terms, role);
    std::vector<std::vector<double>> own(parts.size());
    for (std::size_t i = 0; i < links.size(); ++i)
      own[element_of(links[i].pair, role)].push_back(residuals[i]);
    const auto has_part = [](const auto& values) { return std::ssize(values) >= fewest_links; };
    scatters_[role] =
        mapped(own, [&](auto& values) { return has_part(values) ? robust_scatter(values) : NAN; });
    const double fitted = std::max(1.0, double(std::ranges::count_if(own, has_part)));
    const double mean = std::reduce(parts.begin(), parts.end()) / fitted;
    for (std::size_t k = 0; k < parts.size(); ++k) parts[k] -= has_part(own[k]) ? mean : 0;
    terms.constant += mean;
  }
}

ElementTerms ElementFit::clear_terms(double least, bool after_image) const {
  // Without an image, the object is part of the noise.
  const double noise = std::max({least, scatter, after_image ? 0 : spread_});
  ElementTerms clear;
  bool has_any = false;
  for (const Role role : roles) {
    const std::vector<double>& parts = of_role(terms, role);
    // Errors of the model do not average out as noise does, so half of the scatter is the least.
    const double by_noise =
        std::max(after_image ? 0.5 : 3, 3 * std::sqrt(double(parts.size()) / links_));
    of_role(clear, role) = clear_parts(of_role(geometry_, role), parts, scatters_[role], noise,
                                       std::max(least, by_noise * scatter), after_image);
    has_any |= std::ranges::count(of_role(clear, role), 0.0) < std::ssize(parts);
  }
  return has_any ? clear : ElementTerms{};
}

void ElementFit::mark_misplaced(double large, Faults& faults) const {
  for (const Role role : roles) {
    const std::vector<double>& parts = of_role(terms, role);
    of_role(faults, role).resize(parts.size());
    const double usual = median(parts);
    for (std::size_t k = 0; k < parts.size(); ++k) {
      if (std::abs(parts[k] - usual) > large &&
          scatters_[role][k] > outlying * std::max(scatter, large / 100))
        of_role(faults, role)[k] |= fault_misplaced;
    }
  }
}

}  // namespace recon
