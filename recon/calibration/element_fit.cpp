#include "recon/calibration/element_fit.hpp"

#include "recon/calibration/least_squares.hpp"
#include "recon/core/statistics.hpp"

namespace recon {
namespace {

/// Returns the mean that it takes off the used values.
double remove_mean(std::vector<double>& values, const std::vector<bool>& used) {
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) sum += used[i] ? values[i] : 0;
  const double mean = sum / double(std::max<Index>(1, std::count(used.begin(), used.end(), true)));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = used[i] ? values[i] - mean : 0;
  return mean;
}

}  // namespace

void ElementTerms::centre(std::span<const Link> links) {
  std::vector<bool> sent(emitters.size());
  std::vector<bool> received(receivers.size());
  for (const Link& link : links) sent[link.pair.emitter] = received[link.pair.receiver] = true;
  constant += remove_mean(emitters, sent) + remove_mean(receivers, received);
}

LinkValues::LinkValues(std::span<const Link> candidates,
                       const std::function<double(const Link&)>& value) {
  for (const Link& link : candidates) {
    if (const double found = value(link); std::isfinite(found)) {
      links.push_back(link);
      values.push_back(found);
    }
  }
}

double weigh_residuals(std::span<const double> residuals, std::vector<double>& weights) {
  std::vector<double> sizes;
  for (const Index i : spread_indices(std::ssize(residuals), 4096)) {
    sizes.push_back(std::abs(residuals[i]));
  }
  const double scatter = 1.4826 * median(sizes);
  // Exact data leave next to nothing, and beside that every slower link would be an outlier.
  const double scale = 2.385 * std::max(scatter, quantile(sizes, 0.99) / 30);
  weights.resize(residuals.size());
  std::ranges::transform(residuals, weights.begin(), [&](double residual) {
    return scale > 0 ? 1 / (1 + residual * residual / (scale * scale)) : 1;
  });
  return scatter;
}

ElementTerms fit_element_terms(const ScanGeometry& geometry, const LinkValues& seen,
                               const std::function<double(double)>& trend) {
  const int emitters = int(geometry.emitters.size());
  const int elements = emitters + int(geometry.receivers.size());
  const std::size_t count = seen.links.size();
  ElementTerms terms{.emitters = std::vector(emitters, 0.0),
                     .receivers = std::vector(elements - emitters, 0.0)};
  if (count == 0) return terms;
  terms.constant = median(seen.values);

  std::vector<double> trends(count);
  for (std::size_t i = 0; trend && i < count; ++i) trends[i] = trend(seen.links[i].length);
  const double middle = median(trends);
  const double range = quantile(trends, 0.9) - quantile(trends, 0.1);
  const double unit = range > 1e-3 * std::abs(middle) ? 1 / range : 0;
  SparseRows rows{.per_row = 3, .blocks = elements + 1};
  for (std::size_t i = 0; i < count; ++i) {
    rows.add(seen.links[i].pair.emitter, 1);
    rows.add(emitters + seen.links[i].pair.receiver, 1);
    rows.add(elements, unit * (trends[i] - middle));
  }

  const LeastSquares problem(rows);
  std::vector<double> residuals(count);
  std::vector<double> weights(count, 1.0);
  for (int round = 0;; ++round) {
    for (std::size_t i = 0; i < count; ++i) {
      residuals[i] = seen.values[i] - terms(seen.links[i].pair, trends[i]);
    }
    if (round > 0) terms.scatter = weigh_residuals(residuals, weights);
    if (round == 5) break;
    const std::vector<double> step = problem.solve(residuals, weights, 1e-2);
    for (int k = 0; k < emitters; ++k) terms.emitters[k] += step[k];
    for (int k = emitters; k < elements; ++k) terms.receivers[k - emitters] += step[k];
    terms.slope += unit * step[elements];
    terms.constant -= unit * step[elements] * middle;
  }
  terms.centre(seen.links);
  return terms;
}

std::vector<Link> outermost_links(const ScanGeometry& geometry, std::span<const Link> links) {
  const std::size_t emitters = geometry.emitters.size();
  std::vector<std::vector<double>> lengths(emitters + geometry.receivers.size());
  for (const Link& link : links) {
    lengths[link.pair.emitter].push_back(link.length);
    lengths[emitters + link.pair.receiver].push_back(link.length);
  }
  std::vector<double> limits(lengths.size());
  std::ranges::transform(lengths, limits.begin(), [](auto& own) { return quantile(own, 0.25); });
  std::vector<Link> chosen;
  std::ranges::copy_if(links, std::back_inserter(chosen), [&](const Link& link) {
    return link.length <=
           std::max(limits[link.pair.emitter], limits[emitters + link.pair.receiver]);
  });
  return chosen;
}

}  // namespace recon
