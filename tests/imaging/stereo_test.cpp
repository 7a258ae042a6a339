#include <numeric>

#include "imaging/stereo_features.hpp"
#include "tests/imaging/stereo_oracle.hpp"

namespace recon::testing {
namespace {

using ::testing::HasSubstr;

/// Nothing but the winners of both views.
StereoOptions plain(int low, int high, int window_columns = 5, int window_rows = 5) {
  return {.min_disparity = low,
          .max_disparity = high,
          .prefilter = Prefilter::none,
          .window_columns = window_columns,
          .window_rows = window_rows,
          .check = false,
          .median = false,
          .keep_right = true,
          .keep_confidence = true};
}

StereoMaps matched(Device device, const Image& left, const Image& right,
                   const StereoOptions& options, PixelType type = PixelType::float32) {
  return match_stereo(Uploaded(device, left, type), Uploaded(device, right, type), options);
}

template <class T>
Image on_host(const Array<T>& array, FrameShape shape, double less = 0) {
  Image image(shape);
  std::ranges::transform(array.to_host(), image.values.begin(),
                         [&](T value) { return value - less; });
  return image;
}

/// With zero at the middle of their range.
std::array<Image, 2> features_of(Device device, const Image& left, const Image& right,
                                 const StereoOptions& options) {
  const StereoFeatures features = stereo_features({Uploaded(device, left), Uploaded(device, right)},
                                                  PixelType::float32, options);
  const int middle = features.highest / 2;
  return {on_host(features.images[0], left.shape, middle),
          on_host(features.images[1], left.shape, middle)};
}

/// The right view of a scene at one disparity, with noise.
Image shifted(std::mt19937& random, const Image& left, int disparity, int noise = 0) {
  Image right(left.shape);
  each_pixel(left.shape, [&](Index frame, int y, int x) {
    right(frame, y, x) = left.clamped(frame, y, x + disparity) + pick(random, 0, noise);
  });
  return right;
}

void expect_winners(const StereoMaps& maps, FrameShape shape, const CostFunction& cost,
                    const StereoOptions& options) {
  SCOPED_TRACE(fmt::format("{}, {}:{}, window {}×{}", to_string(shape), options.min_disparity,
                           options.max_disparity, options.window_columns, options.window_rows));
  const double tolerance = options.subpixel ? 1e-4 : 0;
  const Winners left = winners(shape, cost, false, options);
  EXPECT_TRUE(all_near(maps.left.to_host(), left.disparity.values, tolerance));
  EXPECT_TRUE(all_near(maps.confidence.to_host(), left.confidence.values, 1e-6));
  EXPECT_TRUE(all_near(maps.right.to_host(), winners(shape, cost, true, options).disparity.values,
                       tolerance));
}

StereoOptions random_range(std::mt19937& random, int columns) {
  const int low = pick(random, -std::min(columns, 20) - 2, std::min(columns - 1, 10));
  StereoOptions options = plain(low, std::max(low + pick(random, 0, 20), 1 - columns));
  options.subpixel = pick(random, 0, 1) == 1;
  return options;
}

RECON_IMAGING_SUITE(Stereo);

TEST_P(Stereo, BlockMatchingAgreesWithTheOracle) {
  std::mt19937 random(1);
  const std::pair<int, int> windows[]{{5, 5}, {11, 11}, {1, 1}, {3, 7}, {15, 3}, {41, 1}, {1, 19}};
  for (int trial = 0; trial < 28; ++trial) {
    const PixelType type = pixel_types[trial % 4];
    const FrameShape shape =
        trial % 5 == 0 ? FrameShape{1, pick(random, 1, 2), 1 + trial / 10}
                       : FrameShape{pick(random, 1, 2), pick(random, 1, 11), pick(random, 1, 150)};
    StereoOptions options = random_range(random, shape.columns);
    std::tie(options.window_columns, options.window_rows) = windows[trial % 7];
    // Few grey levels make many ties.
    const auto [low, high] = trial % 3 == 0 ? std::pair(0, 1) : limits_of(type);
    const Image left = random_image(random, shape, low, high);
    const Image right = random_image(random, shape, low, high);
    expect_winners(matched(GetParam(), left, right, options, type), shape,
                   window_costs(left, right, options), options);
  }
}

TEST_P(Stereo, BlockMatchingTakesWideRangesAndWindows) {
  std::mt19937 random(2);
  for (const auto& [shape, options] : {std::pair(FrameShape{1, 6, 260}, plain(-100, 100)),
                                       std::pair(FrameShape{1, 2, 200}, plain(-2, 2, 255, 3)),
                                       std::pair(FrameShape{3, 41, 90}, plain(-1, 2, 3, 3))}) {
    const Image left = random_image(random, shape, 0, 200);
    const Image right = shifted(random, left, -1, 55);
    expect_winners(matched(GetParam(), left, right, options, PixelType::uint8), shape,
                   window_costs(left, right, options), options);
  }
}

TEST_P(Stereo, SemiGlobalMatchingAgreesWithTheOracle) {
  std::mt19937 random(3);
  const FrameShape shapes[]{{1, 1, 1}, {2, 1, 9}, {1, 7, 2}, {2, 9, 40}, {1, 67, 70}, {1, 3, 150}};
  for (const FrameShape shape : shapes) {
    StereoOptions options =
        shape.columns == 150 ? plain(-140, 130) : random_range(random, shape.columns);
    options.method = StereoMethod::sgm;
    options.jump_penalty = shape.rows == 67 ? 88 : pick(random, 0, 88);
    options.step_penalty = pick(random, 0, options.jump_penalty);
    const Image left = random_image(random, shape, 0, 200);
    const Image right = shifted(random, left, options.min_disparity + 2, 55);
    const auto features = features_of(GetParam(), left, right, options);
    expect_winners(matched(GetParam(), left, right, options), shape,
                   path_costs(features[0], features[1], options), options);
  }
}

TEST_P(Stereo, PrefiltersAgreeWithTheOracle) {
  std::mt19937 random(4);
  const Image left = random_image(random, {1, 50, 77}, 1000000, 1000900);
  const Image right = random_image(random, left.shape, 1000200, 1000500);
  const int columns = left.shape.columns;
  double slopes = 0;
  each_pixel({1, 50, columns - 2}, [&](Index, int y, int x) {
    for (const Image* image : {&left, &right})
      slopes += std::abs((*image)(0, y, x + 2) - (*image)(0, y, x));
  });
  const auto standardised = [](const std::vector<double>& sample, double value) {
    const double mean = std::reduce(sample.begin(), sample.end()) / sample.size();
    double variance = 0;
    for (const double each : sample) variance += (each - mean) * (each - mean) / sample.size();
    return 512 * (value - mean) / std::sqrt(variance);
  };
  std::vector<double> both = left.values;
  both.insert(both.end(), right.values.begin(), right.values.end());

  const Image gradient = features_of(GetParam(), left, right, {})[1];
  const Image rows = features_of(GetParam(), left, right, {.prefilter = Prefilter::rows})[1];
  const Image pair = features_of(GetParam(), left, right, {.method = StereoMethod::sgm})[1];
  for (int y = 0; y < 50; y += 7) {
    const auto line = right.values.begin() + y * columns;
    for (int x = 0; x < columns; x += 4) {
      const double slope = right.clamped(0, y, x + 1) - right.clamped(0, y, x - 1);
      EXPECT_NEAR(gradient(0, y, x),
                  31 * std::clamp(slope / (0.75 * slopes / both.size()), -1.0, 1.0), 0.51);
      EXPECT_NEAR(rows(0, y, x), standardised({line, line + columns}, line[x]), 2);
      EXPECT_NEAR(pair(0, y, x), standardised(both, line[x]), 2);
    }
  }
}

TEST_P(Stereo, ChecksFillsAndSmoothsAsTheOracleDoes) {
  std::mt19937 random(5);
  const FrameShape shape{2, 9, 60};
  const Image left = random_image(random, shape, 0, 99);
  const Image right = shifted(random, left, 4, 150);
  StereoOptions options = plain(2, 9, 3, 3);
  const StereoMaps raw = matched(GetParam(), left, right, options);
  const Image own = on_host(raw.left, shape);
  const Image other = on_host(raw.right, shape);
  const Image confidence = on_host(raw.confidence, shape);

  Image checked = own;
  each_pixel(shape, [&](Index frame, int y, int x) {
    const double d = own(frame, y, x);
    if (std::isnan(d)) return;
    const float gap = std::abs(d - other(frame, y, x - std::lrint(d)));
    if (gap > 1 || confidence(frame, y, x) < 0.125) checked(frame, y, x) = NAN;
  });
  // The oracle starts from the matcher's own winners, so it needs some to keep and some to drop.
  const auto known = [](const Image& image) {
    return std::ranges::count_if(image.values, [](double value) { return !std::isnan(value); });
  };
  ASSERT_GT(known(checked), shape.size() / 10);
  ASSERT_LT(known(checked), known(own));
  options.check = true;
  options.least_confidence = 0.125;
  EXPECT_TRUE(all_near(matched(GetParam(), left, right, options).left.to_host(), checked.values));

  Image filled = checked;
  each_pixel(shape, [&](Index frame, int y, int x) {
    for (const int step : {-1, 1}) {
      int end = x;
      while (end >= 0 && end < shape.columns && std::isnan(checked(frame, y, end))) end += step;
      filled(frame, y, x) = std::fmin(filled(frame, y, x), checked.clamped(frame, y, end));
    }
  });
  Image median(shape);
  each_pixel(shape, [&](Index frame, int y, int x) {
    std::array<double, 9> nine{};
    for (int k = 0; k < 9; ++k) nine[k] = filled.clamped(frame, y + k / 3 - 1, x + k % 3 - 1);
    std::ranges::sort(nine);
    median(frame, y, x) = nine[4];
  });
  options.fill = options.median = true;
  EXPECT_TRUE(all_near(matched(GetParam(), left, right, options).left.to_host(), median.values));
}

TEST_P(Stereo, KeepsTheSignAndGivesTheCpusMaps) {
  std::mt19937 random(6);
  const Image left = random_image(random, {1, 20, 100}, 0, 250);
  for (const StereoMethod method : {StereoMethod::sad, StereoMethod::sgm}) {
    for (const int disparity : {-7, 7}) {
      const Image right = shifted(random, left, disparity, 5);
      const StereoOptions options{-20, 20, method};
      const Image found = on_host(matched(GetParam(), left, right, options).left, left.shape);
      for (int x = 20; x < 80; ++x) EXPECT_NEAR(found(0, 10, x), disparity, 0.25);
      EXPECT_TRUE(all_near(matched(cpu, left, right, options).left.to_host(), found.values));
    }
  }
}

TEST_P(Stereo, TiesGoToTheDisparityNearestZeroWithoutConfidence) {
  const Image flat({1, 4, 30}, 9);
  for (const StereoMethod method : {StereoMethod::sad, StereoMethod::sgm}) {
    const StereoMaps maps = matched(
        GetParam(), flat, flat,
        {.min_disparity = -5, .max_disparity = 8, .method = method, .keep_confidence = true});
    const Image zero(flat.shape);
    EXPECT_TRUE(all_near(maps.left.to_host(), zero.values));
    EXPECT_TRUE(all_near(maps.confidence.to_host(), zero.values));
  }
}

TEST_P(Stereo, FindsTheDelayOfAWeakenedPulseToAFractionOfASample) {
  const auto pulse = [](double t) { return std::exp(-t * t / 200) * std::sin(0.6 * t); };
  Image water({1, 8, 300});
  Image object(water.shape);
  each_pixel(water.shape, [&](Index frame, int y, int x) {
    water(frame, y, x) = pulse(x - 150);
    object(frame, y, x) = 0.02 + 1e-3 * (1 + y) * pulse(x - 150 + 6.3);
  });
  object(0, 7, 0) = NAN;
  StereoOptions options = plain(-20, 20, 41, 3);
  options.prefilter = Prefilter::rows;
  const StereoMaps maps = matched(GetParam(), object, water, options);
  for (int y = 0; y < 8; ++y) {
    EXPECT_NEAR(maps.left.fetch(y * 300 + 144), -6.3, 0.05);
    EXPECT_GT(maps.confidence.fetch(y * 300 + 144), 0.5);
  }
  EXPECT_TRUE(std::isnan(maps.left.fetch(7 * 300)));
}

TEST(StereoOptions, ThatMakeNoSenseAreRefused) {
  const Image image({1, 3, 10});
  const auto message = [&](const recon::StereoOptions& options) {
    return refusal([&] { matched(cpu, image, image, options); });
  };
  EXPECT_THAT(message({3, 2}), HasSubstr("3:2 is empty"));
  EXPECT_THAT(message({10, 20}), HasSubstr("10 pixels wide"));
  EXPECT_THAT(message({.window_rows = 4}), HasSubstr("odd"));
  EXPECT_THAT(message({.method = StereoMethod::sgm, .jump_penalty = 200}), HasSubstr("penalties"));
  EXPECT_THAT(refusal([&] {
                matched(cpu, image, Image({1, 10, 3}), {});
              }),
              HasSubstr("differ in size"));
}

}  // namespace
}  // namespace recon::testing
