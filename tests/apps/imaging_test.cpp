#include <sstream>

#include "imaging/colormap.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/images/png.hpp"
#include "tests/imaging/images.hpp"

namespace recon::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct ImagingCommands : ::testing::Test {
  template <class T>
  void save(const std::string& file, const std::vector<T>& values, const hdf5::Shape& shape) const {
    hdf5::File::create(folder / file, file).write("/x", values, shape);
  }
  [[nodiscard]] hdf5::Dataset dataset(const std::string& name) const {
    return hdf5::File::open(folder / "out.h5").dataset(name);
  }
  [[nodiscard]] std::vector<float> result(const std::string& name = "/x") const {
    return dataset(name).read<float>();
  }

  /// Returns what it printed.
  std::string succeed(const std::string& arguments) const {
    const Outcome outcome = run_recon(folder, arguments);
    EXPECT_EQ(outcome.status, 0) << arguments << '\n' << outcome.err;
    return outcome.out;
  }

  TempFolder folder;
};

TEST_F(ImagingCommands, ConvolveOnEveryDevice) {
  save<std::int16_t>("in.h5", {0, -1, 0, 0, 0, 5}, {2, 1, 3});
  // As the program lists them: an OpenCL loader may leave a child process fewer than this one has.
  std::istringstream listing(succeed("devices"));
  for (std::string line; std::getline(listing, line);) {
    succeed("convolve in.h5:/x -1,2,3 out.h5:/x --border wrap --device " +
            line.substr(0, line.find(' ')));
    EXPECT_THAT(result(), ElementsAre(1, -2, -3, 15, -5, 10));
  }
  EXPECT_EQ(dataset("/x").type(), hdf5::number_type<float>);
  EXPECT_THAT(dataset("/x").shape(), ElementsAre(2, 1, 3));
  succeed("convolve in.h5:/x -1,2,3 out.h5:/x --border zero --correlate");
  EXPECT_THAT(result(), ElementsAre(-3, -2, 1, 0, 15, 10));
  succeed("convolve in.h5:/x 1,2,1 out.h5:/x --border zero --transpose --normalize");
  EXPECT_THAT(result(), ElementsAre(0, -0.5, 0, 0, 0, 2.5));
}

TEST_F(ImagingCommands, StreamAStackInBatches) {
  const hdf5::Shape shape{3, 5, 600, 500};
  std::vector<std::uint8_t> values(15 * 600 * 500);
  for (int i = 0; std::uint8_t & value : values) value = i++ % 251;
  save("in.h5", values, shape);
  succeed("convolve in.h5:/x '0;1;0' out.h5:/x");
  EXPECT_TRUE(dataset("/x").read<std::uint8_t>() == values);
}

TEST_F(ImagingCommands, BlendKeepsTheTypeAndAlphaAndRoundsToEven) {
  folder.write("a.png", encode_png({1, 1, 4, 8, {1, 2, 255, 255}}));
  folder.write("b.png", encode_png({1, 1, 4, 8, {2, 3, 254, 101}}));
  succeed("blend a.png b.png out.png --alpha 0.5");
  EXPECT_THAT(read_png(folder / "out.png").bytes, ElementsAre(2, 2, 254, 178));
  succeed("blend a.png b.png out.h5:/x --alpha -1");
  EXPECT_EQ(dataset("/x").type(), hdf5::number_type<std::uint8_t>);
  EXPECT_THAT(result(), ElementsAre(3, 4, 253, 0));
}

TEST_F(ImagingCommands, BlendTakesMeansAndOverlays) {
  save<float>("stack.h5", {1, 2, 3, 4, 5, 10}, {3, 1, 2});
  succeed("blend stack.h5:/x out.h5:/x --weights 1,1,2");
  EXPECT_THAT(result(), ElementsAre(3.5, 6.5));
  save<float>("map.h5", {NAN, 1}, {1, 2});
  folder.write("base.png", encode_png({2, 1, 1, 8, {9, 3}}));
  succeed("blend base.png base.png map.h5:/x out.h5:/x --mean");
  EXPECT_NEAR(result()[1], 7 / 3.0, 1e-6);
  succeed("blend map.h5:/x base.png out.png --overlay heat --alpha 1 --map-range 0:2");
  const auto [red, green, blue] = colour_at(Colormap::heat, 128 / 255.0);
  EXPECT_THAT(read_png(folder / "out.png").bytes, ElementsAre(255, 255, 255, red, green, blue));
}

TEST_F(ImagingCommands, TheMeanOfManyFramesDoesNotDrift) {
  save("stack.h5", std::vector<std::int16_t>(300'001, 1000), {300'001, 1, 1});
  succeed("blend stack.h5:/x out.h5:/x --mean");
  EXPECT_NEAR(result()[0], 1000, 0.01);
}

TEST_F(ImagingCommands, FloatsInAPngStateTheirScaling) {
  save<float>("in.h5", {-0.25, 1000, NAN, 3}, {1, 4});
  const std::string printed = succeed("convolve in.h5:/x 1 out.png");
  const Picture picture = read_png(folder / "out.png");
  const std::string scaling = picture.text.at("Scaling");
  EXPECT_THAT(printed, HasSubstr(scaling));
  EXPECT_THAT(scaling, HasSubstr("sample 0 is NaN"));
  const double offset = std::stod(scaling.substr(scaling.find('=') + 1));
  const double step = std::stod(scaling.substr(scaling.find('+') + 1));
  const auto* const samples = reinterpret_cast<const std::uint16_t*>(picture.bytes.data());
  EXPECT_NEAR(offset + step * samples[0], -0.25, 0.01);
  EXPECT_NEAR(offset + step * samples[1], 1000, 0.01);
  EXPECT_EQ(samples[2], 0);
  EXPECT_NEAR(offset + step * samples[3], 3, 0.01);

  succeed("convolve out.png 1 out.h5:/x");
  EXPECT_THAT(result(), ::testing::Pointwise(::testing::NanSensitiveFloatNear(0.01F),
                                             {-0.25F, 1000.F, NAN, 3.F}));
}

TEST_F(ImagingCommands, OutputsShareAFileAndKeepItsOtherDatasets) {
  std::mt19937 random(1);
  const std::vector<double> row = random_image(random, {1, 1, 43}, 0, 99).values;
  save("left.h5", std::vector(row.begin() + 3, row.end()), {40});
  save("right.h5", std::vector(row.begin(), row.end() - 3), {40});
  succeed(
      "stereo left.h5:/x right.h5:/x out.h5:/left --disparities -5:5 --right out.h5:/right "
      "--confidence out.h5:/maps/sure");
  succeed("convolve out.h5:/left 2 out.h5:/twice");
  EXPECT_EQ(result("/left")[20], -3);
  EXPECT_EQ(result("/right")[20], -3);
  EXPECT_EQ(result("/maps/sure")[20], 1);
  EXPECT_EQ(result("/twice")[20], -6);
}

TEST_F(ImagingCommands, BadInputIsNamedAndChangesNothing) {
  save<float>("a.h5", {1, 2, 3, 4, 5, 6}, {2, 3});
  save<float>("b.h5", {1, 2, 3, 4, 5, 6}, {3, 2});
  save<float>("stack.h5", {1, 2, 3, 4, 5, 6}, {6, 1, 1});
  folder.write("a.png", encode_png({3, 2, 1, 8, {1, 2, 3, 4, 5, 6}}));
  folder.write("mine.png", "precious");
  const std::vector<std::string> names = folder.names();
  const std::pair<const char*, const char*> cases[]{
      {"blend a.h5:/x b.h5:/x o.png --alpha 0.5", "(2, 3) and b.h5:/x has (3, 2)"},
      {"blend a.h5:/x a.png o.png --alpha 0.5", "float32 and a.png is uint8"},
      {"blend a.png a.png o.png", "--alpha"},
      {"stereo a.h5:/x b.h5:/x o.png --disparities 0:1", "one shape"},
      {"stereo a.png a.png o.png --disparities 2:1", "is empty"},
      {"stereo a.png a.png o.png --disparities 2", "MIN:MAX"},
      {"stereo a.png a.png o.png --disparities 0:1 --right o.png", "already"},
      {"convolve a.png 1,nan o.png", "1,nan"},
      {"convolve a.h5 1 o.png", "file.h5:/dataset"},
      {"convolve a.h5:/y 1 o.png", "/y is missing"},
      {"convolve a.h5:/x 1 a.h5:/x", "already"},
      {"convolve a.png 1 b.h5:/x/y", "in the way"},
      {"convolve a.png 1 mine.png", "recon did not write it"},
      {"convolve stack.h5:/x 1 o.png", "at most 4 channels"},
      {"convolve a.png 1 o.png --device opencl:99", "opencl"}};
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = run_recon(folder, arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_EQ(folder.names(), names);
}

TEST_F(ImagingCommands, RunWhereNoOpenClPlatformIsInstalled) {
  folder.write("a.png", encode_png({1, 1, 1, 8, {1}}));
  const std::string none = "env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS=" + folder.path().string();
  EXPECT_EQ(run_recon(folder, "convolve a.png box:3 o.png", none).status, 0);
  const Outcome outcome = run_recon(folder, "convolve a.png box:3 o.png --device opencl", none);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("use the device cpu"));
}

TEST_F(ImagingCommands, StereoMeetsItsLimitsOnMiddleburyPairs) {
  const std::tuple<const char*, int, int, const char*, double> cases[]{
      {"tsukuba", 16, 15, "sad", 8.1},
      {"teddy", 4, 59, "sad", 14.5},
      {"tsukuba", 16, 15, "sgm", 3.9},
      {"teddy", 4, 59, "sgm", 8.3}};
  for (const auto& [name, scale, highest, method, limit] : cases) {
    RECON_REQUIRE_DATA(pair, std::string("middlebury/") + name);
    succeed(fmt::format(
        "stereo '{0}/imL.png' '{0}/imR.png' out.h5:/x --disparities 0:{1} --method {2} --fill",
        pair.string(), highest, method));
    const std::vector<float> found = result();
    const Picture truth = read_png(pair / "groundtruth.png");
    const Picture visible = read_png(pair / "nonocc.png");
    double wrong = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      wrong += visible.bytes.at(i) == 255 &&
               !(std::abs(found[i] - 1.0 * truth.bytes.at(i) / scale) <= 1);
    }
    EXPECT_LE(100 * wrong / std::ranges::count(visible.bytes, 255), limit) << name << ' ' << method;
  }
}

}  // namespace
}  // namespace recon::testing
