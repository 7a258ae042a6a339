#include "imaging/convolve.hpp"

#include <complex>
#include <numbers>
#include <numeric>

#include "tests/imaging/images.hpp"

namespace recon::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// The sample that stands for a position; -1 for a zero.
int fold(int at, int size, Border border) {
  const int phase = (at % (2 * size) + 2 * size) % (2 * size);
  if (border == Border::reflect) return std::min(phase, 2 * size - 1 - phase);
  if (border == Border::wrap) return phase % size;
  const int nearest = std::clamp(at, 0, size - 1);
  return border == Border::replicate || nearest == at ? nearest : -1;
}

std::vector<double> oracle(const Image& in, const FilterKernel& kernel,
                           const FilterOptions& options) {
  const int sign = options.correlate ? 1 : -1;
  Image out(in.shape);
  each_pixel(in.shape, [&](Index frame, int y, int x) {
    for (int j = 0; j < kernel.rows; ++j) {
      const int down = j - options.centre_row.value_or(kernel.rows / 2);
      const int row = fold(y + sign * down, in.shape.rows, options.border);
      for (int i = 0; i < kernel.columns && row >= 0; ++i) {
        const int along = i - options.centre_column.value_or(kernel.columns / 2);
        const int column = fold(x + sign * along, in.shape.columns, options.border);
        if (column >= 0)
          out(frame, y, x) += kernel.taps[j * kernel.columns + i] * in(frame, row, column);
      }
    }
  });
  return out.values;
}

std::vector<float> filtered(Device device, const Image& in, const FilterKernel& kernel,
                            const FilterOptions& options = {},
                            PixelType type = PixelType::float32) {
  Array<float> out = poisoned(device, in.shape.size());
  convolve(Uploaded(device, in, type), Filter(device, kernel, options), out);
  return out.to_host();
}

FilterKernel random_kernel(std::mt19937& random, int columns, int rows, int largest = 3) {
  return {rows, columns, random_image(random, {1, rows, columns}, -largest, largest).values};
}

/// Whole numbers small enough for floats to sum exactly.
void expect_exact(Device device, std::mt19937& random, FrameShape shape, const FilterKernel& kernel,
                  PixelType type) {
  const FilterOptions options{static_cast<Border>(pick(random, 0, 3)), pick(random, 0, 1) == 1};
  const auto [low, high] = limits_of(type);
  const int shrink = 1 + kernel.taps.size() / 25;
  const Image in = random_image(random, shape, low / shrink, high / shrink);
  EXPECT_TRUE(all_near(filtered(device, in, kernel, options, type), oracle(in, kernel, options)))
      << to_string(shape) << ' ' << to_string(type) << ", kernel " << kernel.columns << "×"
      << kernel.rows << ", border " << static_cast<int>(options.border);
}

RECON_IMAGING_SUITE(Convolution);

TEST_P(Convolution, IsExactForWholeNumbersOfRandomSizes) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 72; ++trial) {
    const int side = trial % 3 == 0 ? 4 : 45;
    const FrameShape shape{pick(random, 1, 2), pick(random, 1, side), pick(random, 1, side * 3)};
    expect_exact(GetParam(), random, shape,
                 random_kernel(random, 1 + trial % 18, pick(random, 1, 9)), pixel_types[trial % 4]);
  }
}

TEST_P(Convolution, IsExactForSmallSquares) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 24; ++trial) {
    const int size = 3 + 2 * (trial % 3);
    const FrameShape shape =
        trial < 6 ? FrameShape{1, 1, 1} : FrameShape{2, pick(random, 1, 50), pick(random, 1, 300)};
    expect_exact(GetParam(), random, shape, random_kernel(random, size, size), PixelType::float32);
  }
}

TEST_P(Convolution, IsExactForLongAndLargeKernels) {
  std::mt19937 random(3);
  expect_exact(GetParam(), random, {2, 3, 3000}, random_kernel(random, 301, 1), PixelType::int16);
  expect_exact(GetParam(), random, {3, 7, 2100}, random_kernel(random, 30, 1), PixelType::int16);
  expect_exact(GetParam(), random, {2, 150, 20}, random_kernel(random, 1, 70), PixelType::uint16);
  expect_exact(GetParam(), random, {1, 70, 530}, random_kernel(random, 4, 17), PixelType::uint8);
  expect_exact(GetParam(), random, {1, 9, 21}, random_kernel(random, 67, 35), PixelType::float32);
  expect_exact(GetParam(), random, {1, 35, 2100}, random_kernel(random, 3, 3), PixelType::float32);
}

TEST(Filters, WholeSumsThroughSpectraAreRoundedBackExactly) {
  std::mt19937 random(7);
  for (const int highest : {1, 255, 700, 9000}) {
    FilterKernel kernel = random_kernel(random, 31, 33, 2);
    if (highest > 1)
      std::ranges::transform(kernel.taps, kernel.taps.begin(),
                             [](double tap) { return std::abs(tap); });
    const Image in = random_image(random, {1, 96, 190}, highest / 2, highest);
    EXPECT_TRUE(all_near(filtered(cpu, in, kernel), oracle(in, kernel, {}))) << highest;
  }
}

TEST_P(Convolution, SeparatesAProductAndStaysExact) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 8; ++trial) {
    const FilterKernel row = random_kernel(random, pick(random, 10, 14), 1);
    const FilterKernel column = random_kernel(random, 1, pick(random, 10, 14));
    FilterKernel product{column.rows, row.columns};
    for (const double down : column.taps) {
      for (const double along : row.taps) product.taps.push_back(down * along / 64);
    }
    EXPECT_TRUE(Filter(GetParam(), product).is_separated());
    const FrameShape shape = trial == 0 ? FrameShape{1, 70, 530}
                                        : FrameShape{2, pick(random, 1, 40), pick(random, 1, 60)};
    expect_exact(GetParam(), random, shape, product, pixel_types[trial % 4]);
    product.taps[trial] += 1e-5;
    EXPECT_FALSE(Filter(GetParam(), product).is_separated());
  }
}

TEST_P(Convolution, FractionalTapsAreRightToFloatPrecision) {
  std::mt19937 random(5);
  const Image in = random_image(random, {1, 40, 50}, -1000, 1000);
  for (const FilterKernel& kernel :
       {gaussian_kernel(2, 1.5), box_kernel(4, 3), band_pass_kernel(0.1, 0.2, 31)}) {
    EXPECT_TRUE(all_near(filtered(GetParam(), in, kernel), oracle(in, kernel, {}), 1e-3));
  }
}

TEST_P(Convolution, LargeFractionalKernelsKeepOutliersLocal) {
  std::mt19937 random(6);
  FilterKernel kernel = random_kernel(random, 30, 27, 1000);
  for (double& tap : kernel.taps) tap /= 30001;
  Image in = random_image(random, {2, 105, 215}, -100, 100);
  in(1, 0, 0) = NAN;
  in(1, 104, 214) = 1e12;
  const FilterOptions options{Border::zero};
  const std::vector<float> found = filtered(GetParam(), in, kernel, options);
  std::vector<double> wanted = oracle(in, kernel, options);
  for (Index i = 0; i < in.shape.size(); ++i) {
    if (std::abs(wanted[i]) > 1e6 && std::abs(found[i] / wanted[i] - 1) < 1e-5)
      wanted[i] = found[i];
  }
  EXPECT_TRUE(all_near(found, wanted, 1e-3));
}

TEST_P(Convolution, FlipsTheKernelAndCentresItAsSciPyDoes) {
  Image impulse({1, 1, 6});
  impulse(0, 0, 3) = 1;
  const FilterKernel kernel = row_kernel({1, 2, 3, 4});
  EXPECT_THAT(filtered(GetParam(), impulse, kernel, {Border::zero}), ElementsAre(0, 1, 2, 3, 4, 0));
  EXPECT_THAT(filtered(GetParam(), impulse, kernel, {Border::zero, true}),
              ElementsAre(0, 0, 4, 3, 2, 1));
  EXPECT_THAT(filtered(GetParam(), impulse, kernel, {Border::zero, true, 0}),
              ElementsAre(4, 3, 2, 1, 0, 0));
}

TEST_P(Convolution, SpreadsNaNNoFartherThanTheKernel) {
  Image in({2, 40, 60}, 1);
  in(0, 39, 30) = NAN;
  for (const FilterKernel& kernel :
       {box_kernel(3, 3), box_kernel(6, 2), box_kernel(13, 13), box_kernel(19, 1)}) {
    EXPECT_TRUE(all_near(filtered(GetParam(), in, kernel), oracle(in, kernel, {}), 1e-5));
  }
}

TEST(Filters, RefuseBadKernelsAndArrays) {
  EXPECT_THAT(refusal([] { Filter(cpu, {}); }), HasSubstr("rectangle"));
  EXPECT_THAT(refusal([] { Filter(cpu, {2, 2, {1, 2, 3}}); }), HasSubstr("rectangle"));
  EXPECT_THAT(refusal([] { Filter(cpu, row_kernel({1, NAN})); }), HasSubstr("finite"));
  EXPECT_THAT(refusal([] { Filter(cpu, row_kernel({1}), {.centre_column = 1}); }),
              HasSubstr("centre"));
  EXPECT_THAT(refusal([] { gaussian_kernel(1e9, 1); }), HasSubstr("too large"));
  EXPECT_THAT(refusal([] { band_pass_kernel(0.3, 0.2, 31); }), HasSubstr("low < high"));

  Array<float> six(cpu, 6);
  Array<float> five(cpu, 5);
  const Filter filter(cpu, sobel_kernel());
  EXPECT_THAT(refusal([&] {
                convolve(as_frames(six, {1, 2, 3}), filter, five);
              }),
              HasSubstr("cannot hold"));
  EXPECT_THAT(refusal([&] {
                convolve(as_frames(six, {1, 2, 3}), filter, six);
              }),
              HasSubstr("own input"));
}

TEST(FilterKernels, SobelMeasuresSlope) {
  Image ramp({1, 3, 3});
  each_pixel(ramp.shape, [&](Index frame, int y, int x) { ramp(frame, y, x) = 2 * x + 5 * y; });
  EXPECT_EQ(filtered(cpu, ramp, sobel_kernel())[4], 8 * 2);
  EXPECT_EQ(filtered(cpu, ramp, transposed(sobel_kernel()))[4], 8 * 5);
}

TEST(FilterKernels, GaussianHasItsVariance) {
  const FilterKernel kernel = gaussian_kernel(3, 0);
  double variance = 0;
  for (int x = -kernel.columns / 2; const double tap : kernel.taps)
    variance += tap * std::pow(x++, 2);
  EXPECT_EQ(kernel.rows, 1);
  EXPECT_NEAR(std::reduce(kernel.taps.begin(), kernel.taps.end()), 1, 1e-12);
  EXPECT_NEAR(variance, 9, 0.01);
}

TEST(FilterKernels, BandPassPassesOnlyItsBand) {
  const auto gain = [](const FilterKernel& kernel, double frequency) {
    std::complex<double> sum;
    for (int k = 0; const double tap : kernel.taps)
      sum += tap * std::polar(1.0, 2 * std::numbers::pi * frequency * k++);
    return std::abs(sum);
  };
  const FilterKernel band = band_pass_kernel(0.1, 0.3, 101);
  for (const double inside : {0.13, 0.2, 0.27}) EXPECT_NEAR(gain(band, inside), 1, 0.005);
  for (const double outside : {0.0, 0.07, 0.33, 0.5}) EXPECT_LT(gain(band, outside), 0.005);
  EXPECT_NEAR(gain(band_pass_kernel(0, 0.1, 31), 0), 1, 1e-12);
  EXPECT_NEAR(gain(band_pass_kernel(0.1, 0.5, 31), 0.5), 1, 1e-12);
}

}  // namespace
}  // namespace recon::testing
