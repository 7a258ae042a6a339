#include "imaging/blend.hpp"

#include "tests/imaging/images.hpp"

namespace recon::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// numerator / denominator in whole numbers, ties to even.
Index rounded_ratio(Index numerator, Index denominator) {
  const Index rest = (numerator % denominator + denominator) % denominator;
  const Index below = (numerator - rest) / denominator;
  return below + (2 * rest > denominator || (2 * rest == denominator && below % 2 != 0));
}

std::vector<double> blended(Device device, const Image& a, const Image& b, double alpha,
                            PixelType type) {
  Uploaded out(device, Image(a.shape, 77), type);
  blend(Uploaded(device, a, type), Uploaded(device, b, type), alpha, out);
  return out.values();
}

RECON_IMAGING_SUITE(Blending);

TEST_P(Blending, IntegersRoundAndSaturateAsExactArithmeticDoes) {
  std::mt19937 random(1);
  const std::pair<Index, Index> alphas[]{{1, 2}, {3, 10},  {1, 6},          {0, 1},     {1, 1},
                                         {7, 4}, {-9, 10}, {12345, 100000}, {999999, 1}};
  for (const PixelType type : {PixelType::uint8, PixelType::uint16, PixelType::int16}) {
    for (const auto& [share, whole] : alphas) {
      const auto [low, high] = limits_of(type);
      const FrameShape shape{pick(random, 1, 3), pick(random, 1, 90), pick(random, 1, 400)};
      const Image a = random_image(random, shape, low, high);
      const Image b = random_image(random, shape, low, high);
      std::vector<Index> wanted;
      for (Index i = 0; i < shape.size(); ++i) {
        const Index sum = share * a.values[i] + (whole - share) * b.values[i];
        wanted.push_back(std::clamp<Index>(rounded_ratio(sum, whole), low, high));
      }
      EXPECT_TRUE(all_near(blended(GetParam(), a, b, 1.0 * share / whole, type), wanted))
          << to_string(type) << ' ' << share << '/' << whole;
    }
  }
}

TEST_P(Blending, FloatsAreNeitherRoundedNorClipped) {
  Image a({1, 1, 5});
  Image b(a.shape);
  a.values = {1, -1000, 0.5, 1e6, 2};
  b.values = {0, 4, 0.25, 1e6, NAN};
  EXPECT_TRUE(all_near(blended(GetParam(), a, b, 0.25, PixelType::float32),
                       std::vector<double>{0.25, -247, 0.3125, 1e6, NAN}));
  EXPECT_EQ(blended(GetParam(), a, b, 1, PixelType::float32), a.values);
}

TEST_P(Blending, WorksInPlaceOnOnePixel) {
  Uploaded a(GetParam(), Image({1, 1, 1}, 255), PixelType::uint8);
  blend(a, Uploaded(GetParam(), Image({1, 1, 1}, 0), PixelType::uint8), 0.5, a);
  EXPECT_THAT(a.values(), ElementsAre(128));
}

TEST_P(Blending, MeansEachRunOfFrames) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 12; ++trial) {
    const PixelType type = pixel_types[trial % 4];
    const int run = 1 + 2 * trial;
    const FrameShape shape{pick(random, 1, 3), pick(random, 1, 30), pick(random, 1, 200)};
    Image in = random_image(random, {shape.frames * run, shape.rows, shape.columns}, 0, 255);
    std::vector<double> weights = random_image(random, {1, 1, run}, 1, 9).values;
    if (type == PixelType::float32) {
      weights[1] = 0;
      in(1, 0, 0) = NAN;
    }
    Image wanted(shape);
    each_pixel(shape, [&](Index frame, int y, int x) {
      double total = 0;
      for (int k = 0; k < run; total += weights[k++]) {
        if (weights[k] != 0) wanted(frame, y, x) += weights[k] * in(frame * run + k, y, x);
      }
      wanted(frame, y, x) /= total;
    });
    Array<float> out = poisoned(GetParam(), shape.size());
    weighted_mean(Uploaded(GetParam(), in, type), weights, out);
    EXPECT_TRUE(all_near(out.to_host(), wanted.values, 1e-4)) << run;
  }
}

TEST_P(Blending, AddsFramesThatArriveInParts) {
  auto sum = Array<float>::zeros(GetParam(), 2);
  add_weighted(Uploaded(GetParam(), Image({2, 1, 2}, 4)), std::vector{0.5, 0.25}, sum);
  add_weighted(Uploaded(GetParam(), Image({1, 1, 2}, 8)), std::vector{0.25}, sum);
  EXPECT_EQ(sum.fetch(0), 5);
  EXPECT_EQ(sum.fetch(1), 5);
}

TEST_P(Blending, OverlayColoursAMapAndLetsTheBaseThroughNaN) {
  std::mt19937 random(3);
  const Image base = random_image(random, {2, 5, 9}, 0, 255);
  Image map = random_image(random, base.shape, 1390, 1665);
  map(1, 2, 3) = NAN;
  Array<std::uint8_t> out(GetParam(), 3 * base.shape.size());
  overlay(Uploaded(GetParam(), base, PixelType::uint8), Uploaded(GetParam(), map),
          {{0, 255}, {1400, 1655}, Colormap::heat, 0.25}, out);
  Image wanted({6, 5, 9});
  each_pixel(wanted.shape, [&](Index plane, int y, int x) {
    const double value = map(plane / 3, y, x);
    const double grey = base(plane / 3, y, x);
    const double colour = colour_at(Colormap::heat, (value - 1400) / 255)[plane % 3];
    wanted(plane, y, x) = std::isnan(value) ? grey : std::nearbyint(0.75 * grey + 0.25 * colour);
  });
  EXPECT_TRUE(all_near(out.to_host(), wanted.values));
}

TEST(Blends, RefuseWhatDoesNotFit) {
  Uploaded a(cpu, Image({3, 2, 4}));
  Array<float> out(cpu, 24);
  EXPECT_THAT(refusal([&] {
                blend(a, Uploaded(cpu, Image({3, 4, 2})), 0.5, a);
              }),
              HasSubstr("4×2 against 3 frames of 2×4"));
  EXPECT_THAT(refusal([&] {
                blend(a, Uploaded(cpu, Image({3, 2, 4}), PixelType::int16), 0.5, a);
              }),
              HasSubstr("float32 against int16"));
  EXPECT_THAT(refusal([&] { blend(a, a, NAN, a); }), HasSubstr("alpha"));
  EXPECT_THAT(refusal([&] {
                weighted_mean(a, std::vector{1.0, 1.0}, out);
              }),
              HasSubstr("2 weights"));
  EXPECT_THAT(refusal([&] {
                weighted_mean(a, std::vector{1.0, -1.0, 0.0}, out);
              }),
              HasSubstr("sum to 0"));
}

TEST(Colormaps, BrightenSteadilyOrPeakInTheMiddle) {
  const auto luma = [](Colormap map, int sixteenths) {
    const Rgb colour = colour_at(map, sixteenths / 16.0);
    return 0.2126 * colour[0] + 0.7152 * colour[1] + 0.0722 * colour[2];
  };
  for (int k = 0; k < 16; ++k) {
    for (const Colormap map : {Colormap::grey, Colormap::sequential, Colormap::heat}) {
      EXPECT_LT(luma(map, k), luma(map, k + 1));
    }
    EXPECT_EQ(luma(Colormap::diverging, k) < luma(Colormap::diverging, k + 1), k < 8);
  }
}

}  // namespace
}  // namespace recon::testing
