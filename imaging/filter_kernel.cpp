#include "imaging/filter_kernel.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

using std::numbers::pi;

constexpr double most_taps = 1 << 24;

void require_modest(double columns, double rows) {
  if (columns * rows > most_taps) {
    throw InputError("a kernel of {:g}×{:g} is too large: the limit is {} taps", columns, rows,
                     most_taps);
  }
}

std::vector<double> divided(std::vector<double> taps, double by) {
  for (double& tap : taps) tap /= by;
  return taps;
}

double gaussian_radius(double sigma) { return std::round(4 * sigma); }

std::vector<double> gaussian_taps(double sigma) {
  const int radius = gaussian_radius(sigma);
  if (radius == 0) return {1};
  std::vector<double> taps;
  for (int x = -radius; x <= radius; ++x) taps.push_back(std::exp(-0.5 * std::pow(x / sigma, 2)));
  return divided(taps, std::reduce(taps.begin(), taps.end()));
}

FilterKernel outer_product(const std::vector<double>& column, const std::vector<double>& row) {
  FilterKernel kernel{static_cast<int>(column.size()), static_cast<int>(row.size())};
  for (const double down : column) {
    for (const double along : row) kernel.taps.push_back(down * along);
  }
  return kernel;
}

}  // namespace

FilterKernel row_kernel(std::vector<double> taps) {
  return {1, static_cast<int>(taps.size()), std::move(taps)};
}

FilterKernel transposed(const FilterKernel& kernel) {
  FilterKernel turned{kernel.columns, kernel.rows};
  for (int x = 0; x < kernel.columns; ++x) {
    for (int y = 0; y < kernel.rows; ++y)
      turned.taps.push_back(kernel.taps.at(y * kernel.columns + x));
  }
  return turned;
}

FilterKernel gaussian_kernel(double sigma_x, double sigma_y) {
  if (!(sigma_x >= 0 && sigma_y >= 0)) {
    throw InputError("a Gaussian's standard deviation must be 0 or more pixels");
  }
  require_modest(2 * gaussian_radius(sigma_x) + 1, 2 * gaussian_radius(sigma_y) + 1);
  return outer_product(gaussian_taps(sigma_y), gaussian_taps(sigma_x));
}

FilterKernel box_kernel(int columns, int rows) {
  if (columns < 1 || rows < 1)
    throw InputError("a box must be 1×1 or more, not {}×{}", columns, rows);
  require_modest(columns, rows);
  return {rows, columns, std::vector(rows * columns, 1.0 / (rows * columns))};
}

FilterKernel sobel_kernel() { return outer_product({1, 2, 1}, {1, 0, -1}); }

FilterKernel band_pass_kernel(double low, double high, int count) {
  if (!(0 <= low && low < high && high <= 0.5)) {
    throw InputError("a band needs 0 ≤ low < high ≤ 0.5 cycles per sample, not {} to {}", low,
                     high);
  }
  if (count < 3 || count % 2 == 0) {
    throw InputError("a band-pass filter needs an odd number of taps from 3, not {}", count);
  }
  require_modest(count, 1);
  const double middle = low == 0 ? 0 : high == 0.5 ? high : (low + high) / 2;
  std::vector<double> taps;
  double gain = 0;
  for (int x = -count / 2; x <= count / 2; ++x) {
    const double ideal =
        x == 0 ? 2 * (high - low)
               : (std::sin(2 * pi * high * x) - std::sin(2 * pi * low * x)) / (pi * x);
    taps.push_back(ideal * (0.54 + 0.46 * std::cos(2 * pi * x / (count - 1))));
    gain += taps.back() * std::cos(2 * pi * middle * x);
  }
  return row_kernel(divided(taps, gain));
}

}  // namespace recon
