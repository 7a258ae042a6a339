#pragma once

#include <functional>
#include <span>

#include "recon/geometry/links.hpp"

namespace recon {

/// A number for each pair: its emitter's part, its receiver's, and a trend with its length.
struct ElementTerms {
  double constant = 0;
  std::vector<double> emitters;  ///< of mean zero, like the receivers'
  std::vector<double> receivers;
  double slope = 0;
  double scatter = 0;  ///< the standard deviation of what is left, but for outliers

  [[nodiscard]] double operator()(Pair pair, double trend = 0) const {
    return constant + emitters[pair.emitter] + receivers[pair.receiver] + slope * trend;
  }

  /// Moves the means of the parts into the constant. Elements of no link get no part.
  void centre(std::span<const Link> links);
};

/// Links with a finite value each.
struct LinkValues {
  std::vector<Link> links;
  std::vector<double> values;

  LinkValues(std::span<const Link> candidates, const std::function<double(const Link&)>& value);
};

/// A fit that resists outliers. `trend` is a function of the length, or empty.
ElementTerms fit_element_terms(const ScanGeometry& geometry, const LinkValues& seen,
                               const std::function<double(double)>& trend = {});

/// Cauchy weights for these residuals. Returns their standard deviation, but for outliers.
double weigh_residuals(std::span<const double> residuals, std::vector<double>& weights);

/// The shortest quarter of each element's links, which are the likeliest to miss the object.
std::vector<Link> outermost_links(const ScanGeometry& geometry, std::span<const Link> links);

}  // namespace recon
