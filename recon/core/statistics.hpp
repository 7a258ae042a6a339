#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "kernels/runtime/portable.hpp"

namespace recon {

/// All of 0 … size − 1, or `most` of them: evenly spread, yet in step with no row length.
inline std::vector<Index> spread_indices(Index size, Index most) {
  std::vector<Index> indices(std::min(size, most));
  const double stride = double(size) / double(std::max<Index>(1, std::ssize(indices)));
  for (Index k = 0; Index & index : indices) {
    const double jitter = double(k) * std::numbers::phi;
    index = size <= most ? k : Index(stride * (double(k) + jitter - std::floor(jitter)));
    ++k;
  }
  return indices;
}

/// A few thousand indices below `size` that `wanted` accepts, or all if there are not that many.
template <class Predicate>
std::vector<Index> sample_where(Index size, const Predicate& wanted) {
  for (Index tried = 16384;; tried *= 8) {
    std::vector<Index> found = spread_indices(size, tried);
    std::erase_if(found, [&](Index index) { return !wanted(index); });
    if (found.size() >= 2048 || tried >= size) return found;
  }
}

/// value(item) for each of the items.
std::vector<double> mapped(const auto& items, const auto& value) {
  std::vector<double> values(std::size(items));
  std::ranges::transform(items, values.begin(), value);
  return values;
}

/// The value that `fraction` of the others lie below. It skips NaN, and is NaN if none is left.
inline double quantile(std::vector<double> values, double fraction) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return NAN;
  const auto at = values.begin() + std::lround(fraction * double(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

inline double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

/// Of a sample of values about zero: the standard deviation, but for outliers.
inline double robust_scatter(std::span<const double> values) {
  const auto size = [&](Index i) { return std::abs(values[i]); };
  return 1.4826 * median(mapped(spread_indices(std::ssize(values), 2048), size));
}

/// Cauchy's weight, at the width that keeps 95% of the efficiency for normal noise.
inline double robust_weight(double residual, double scatter) {
  const double ratio = scatter > 0 ? residual / (2.385 * scatter) : 0;
  return 1 / (1 + ratio * ratio);
}

}  // namespace recon
