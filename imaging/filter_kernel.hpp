#pragma once

#include <vector>

namespace recon {

/// The taps of a filter, row by row.
struct FilterKernel {
  int rows = 0;
  int columns = 0;
  std::vector<double> taps;
};

/// One row of taps, which filters along the rows of an image.
FilterKernel row_kernel(std::vector<double> taps);

FilterKernel transposed(const FilterKernel& kernel);

/// Standard deviations are in pixels; 0 leaves that axis alone. Cut at 4σ, and of sum 1.
FilterKernel gaussian_kernel(double sigma_x, double sigma_y);

/// The mean of a rectangle.
FilterKernel box_kernel(int columns, int rows);

/// Convolving with it gives 8 times the slope along a row; transposed, down a column.
FilterKernel sobel_kernel();

/// A row of Hamming-windowed sinc taps, of gain 1 in the middle of the band. The edges are in
/// cycles per sample: `low` = 0 makes a low-pass, and `high` = 0.5 a high-pass. `count` is odd, so
/// that the filter delays nothing.
FilterKernel band_pass_kernel(double low, double high, int count);

}  // namespace recon
