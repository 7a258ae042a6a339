#include "kernels/refraction/radial_filter.hpp"

#include <numbers>
#include <numeric>

namespace recon {
namespace {

/// The Chebyshev series of f on [−1, 1], truncated at `tolerance` and adjusted to keep f(1) = 1.
std::vector<float> chebyshev_series(const std::function<double(double)>& function) {
  constexpr double tolerance = 2e-3;
  constexpr int most_terms = 4096;
  for (int terms = 64;; terms *= 2) {
    std::vector<double> series(terms);
    for (int node = 0; node < terms; ++node) {
      const double angle = std::numbers::pi * (node + 0.5) / terms;
      const double value = function(std::cos(angle)) / terms;
      for (int k = 0; k < terms; ++k) series[k] += (k > 0 ? 2 : 1) * value * std::cos(k * angle);
    }
    for (double tail = 0; series.size() > 1 && (tail += std::abs(series.back())) < tolerance;) {
      series.pop_back();
    }
    const double sum = std::reduce(series.begin(), series.end());
    const bool resolved = std::ssize(series) < terms / 2 && std::abs(sum - 1) < 2 * tolerance;
    if (!resolved && terms < most_terms) continue;
    series[0] += 1 - sum;
    return {series.begin(), series.end()};
  }
}

}  // namespace

RadialFilter::RadialFilter(const Grid& grid, const std::function<double(double)>& response)
    : size_(grid.size) {
  double highest = 0;  // squared wavenumber
  for (int axis = 0; axis < grid.dimensions; ++axis) highest += std::pow(2 / grid.spacing[axis], 2);
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    couplings_.at(axis) = float(2 / highest / std::pow(grid.spacing[axis], 2));
  }
  series_ = chebyshev_series([&](double t) { return response(0.5 * highest * (1 - t)); });
}

Array<float> RadialFilter::operator()(Device device, const float* image) const {
  auto newer = Array<float>::zeros(device, volume(size_));
  auto older = Array<float>::zeros(device, volume(size_));
  const Extent stride{1, size_.x, size_.x * size_.y};
  for (std::size_t k = series_.size(); k-- > 0; newer.swap(older)) {
    for_each_voxel(device, size_,
                   FilterStep{stride, couplings_, series_[k], k > 0 ? 2.0F : 1.0F, image,
                              newer.data(), older.data()});
  }
  return newer;
}

}  // namespace recon
