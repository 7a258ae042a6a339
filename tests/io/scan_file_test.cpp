#include "io/files/scan_file.hpp"

#include <map>

#include "io/figure/figure.hpp"
#include "io/figure/plot.hpp"
#include "io/files/result_file.hpp"
#include "recon/simulation/simulate.hpp"
#include "tests/support/files.hpp"
#include "tests/support/scans.hpp"

namespace recon::testing {
namespace {

using namespace ::testing;

struct Entry {
  hdf5::Shape shape;  ///< {-1} leaves the dataset out
  std::vector<double> values;
  std::string units;
};

/// A scan of 2 emitters and 3 receivers, with some datasets added or replaced.
Scan read_with(std::map<std::string, Entry> entries) {
  entries.insert({{"geometry/emitters", {{2, 2}, {0, 0, 0, 10}, "mm"}},
                  {"geometry/receivers", {{3, 2}, {20, 0, 20, 1, 20, 2}, "Centimetres"}},
                  {"tof", {{2, 3}, {1, 2, 3, 4, 5, 6}, "µs"}}});
  const TempFolder folder;
  OutputFile(folder / "s.h5").write_hdf5([&](const hdf5::File& file) {
    for (const auto& [name, entry] : entries) {
      if (entry.shape == hdf5::Shape{-1}) continue;
      file.write(name, entry.values, entry.shape).set_attribute("units", entry.units);
    }
  });
  return read_scan(folder / "s.h5");
}

TEST(ScanFile, ConvertsUnitsAndTakesScalarsOfAnyRank) {
  const Scan scan = read_with(
      {{"reference/sound_speed", {{1, 1}, {1.5}, "mm/us"}}, {"temperature", {{}, {303.15}, "K"}}});
  EXPECT_EQ(scan.geometry.emitters[1], (Point{0, 0.01, 0}));
  EXPECT_EQ(scan.geometry.receivers[2], (Point{0.2, 0.02, 0}));
  EXPECT_FLOAT_EQ(scan.readings.tof[5], 6e-6F);
  EXPECT_EQ(scan.reference_speed, 1500);
  EXPECT_THAT(scan.temperature, Optional(DoubleNear(30, 1e-9)));
}

TEST(ScanFile, OneWaterShotServesEverySlice) {
  const Scan scan = read_with({{"geometry/slice_z", {{2}, {0, 1}}},
                               {"pairs", {{2, 2}, {0, 1, 1, 2}}},
                               {"tof", {{2, 2}, {1, 2, 3, 4}}},
                               {"reference/tof", {{2}, {5, 6}}}});
  EXPECT_THAT(scan.readings.reference_tof, ElementsAre(5, 6, 5, 6));
}

TEST(ScanFile, MistakesAreNamedWithTheirDatasetAndCure) {
  const std::vector<double> six(6, 1);
  const std::tuple<const char*, Entry, const char*> mistakes[] = {
      {"tof", {{3, 2}, six}, "calls for (2, 3); transpose it"},
      {"tof", {{2, 3}, six, "mm"}, "use one of s, ms"},
      {"tof", {{-1}}, "neither /tof nor /delay"},
      {"loss", {{2, 3}, six}, "`frequency`"},
      {"geometry/emitters", {{-1}}, "is missing"},
      {"geometry/emitters", {{2, 4}, std::vector(8, 1.0)}, "transpose it"},
      {"geometry/emitters", {{2, 2}, {0, 0, NAN, 0}}, "row 1"},
      {"geometry/receivers", {{2, 3}, six}, "3 columns"},
      {"geometry/slice_z", {{2}, {1, 1}}, "twice"},
      {"geometry/poses",
       {{1, 4, 4}, {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5, 0, 0, 1}},
       "transpose each"},
      {"geometry/poses",
       {{1, 4, 4}, {2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}},
       "not a rigid"},
      {"pairs", {{2, 2}, {1, 1, 2, 3}}, "subtract 1"},
      {"pairs", {{2, 2}, {0, 0, 2, 1}}, "swap its columns"},
      {"pairs", {{1, 2}, {0, 0.5}}, "whole numbers"},
      {"reference/sound_speed", {{}, {0}}, "is 0"},
      {"temperature", {{2}, {20, 21}}, "give one number"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(
        refusal([&] {
          read_with({{std::get<0>(mistake), std::get<1>(mistake)}});
        }),
        AllOf(HasSubstr("s.h5"), HasSubstr(std::get<0>(mistake)), HasSubstr(std::get<2>(mistake))));
  }
}

TEST(ScanFile, RefusesALaterFormat) {
  const TempFolder folder;
  OutputFile(folder / "s.h5").write_hdf5([](auto& file) {
    file.set_attribute("format_version", 2);
  });
  EXPECT_THAT(refusal([&] { read_scan(folder / "s.h5"); }), HasSubstr("update recon"));
}

TEST(ScanFile, ReadsBackWhatItWrites) {
  Simulation simulation{.geometry = bowl_array(5, 7, 0.1), .phantom = {.spacing = 0.01}};
  simulation.geometry.pairs = facing_pairs(simulation.geometry, 4);
  simulation.geometry.poses = screw_poses(2, 0.3, 0.01);
  const Scan scan = simulate(simulation);
  const TempFolder folder;
  write_scan(OutputFile(folder / "s.h5"), scan);
  const Scan again = read_scan(folder / "s.h5");
  EXPECT_EQ(again.geometry.receivers, scan.geometry.receivers);
  EXPECT_EQ(again.geometry.poses.at(1)({1, 2, 3}), scan.geometry.poses[1]({1, 2, 3}));
  EXPECT_EQ(again.geometry.pairs.back().receiver, scan.geometry.pairs.back().receiver);
  EXPECT_EQ(again.readings.tof, scan.readings.tof);
  EXPECT_EQ(again.readings.loss, scan.readings.loss);
  EXPECT_EQ(again.readings.loss_frequency, 2.5e6);
  const Truth truth = scan.truth.value_or(Truth{});
  const Truth truth_again = again.truth.value_or(Truth{});
  EXPECT_THAT(truth_again.labels, AllOf(Not(IsEmpty()), Eq(truth.labels)));
  EXPECT_EQ(truth_again.maps.axes.centres, truth.maps.axes.centres);
  EXPECT_EQ(truth_again.maps["attenuation"], truth.maps["attenuation"]);
}

TEST(Figure, TicksAreRound) {
  EXPECT_THAT(round_ticks({-112, 112}, 5), ElementsAre(-100, -50, 0, 50, 100));
  EXPECT_THAT(round_ticks({1470, 1500}, 3), ElementsAre(1470, 1480, 1490, 1500));
}

/// Files as release 0.1.0 wrote them. They are never to be made again.
struct Released : Test {
  Released() { std::filesystem::copy(source_file("tests/io/release_0.1.0"), folder.path()); }

  /// The file has every dataset of the released one, with its units and, unless the solver decides
  /// them, its values.
  void expect_whole(const std::string& name, bool same_values = true) const {
    const auto old = hdf5::File::open(source_file("tests/io/release_0.1.0/" + name));
    const auto file = hdf5::File::open(folder / name);
    ASSERT_FALSE(old.dataset_names().empty());
    for (const std::string& path : old.dataset_names()) {
      SCOPED_TRACE(name + path);
      const auto expected = old.dataset(path);
      const auto found = file.dataset(path);
      EXPECT_EQ(found.shape(), expected.shape());
      EXPECT_EQ(found.text_attribute("units"), expected.text_attribute("units"));
      for (const char* number : {"frequency", "sampling_rate", "start_time"})
        EXPECT_EQ(found.number_attribute(number), expected.number_attribute(number));
      if (same_values) {
        const float tolerance = path == "/matrix/data" ? 1e-7F : 0;
        EXPECT_THAT(found.read<float>(), Pointwise(FloatNear(tolerance), expected.read<float>()));
      }
    }
  }

  TempFolder folder;
};

TEST_F(Released, ScansOpenWhole) {
  for (const char* name : {"scan.h5", "signals.h5"}) {
    write_scan(OutputFile(folder / name), read_scan(folder / name));
    expect_whole(name);
  }
}

TEST_F(Released, AResultIsScoredAndItsConfigRepeatsTheRun) {
  EXPECT_THAT(run_recon(folder, "compare scan.h5 result.h5").out, HasSubstr("RMSE 25.747 m/s"));
  EXPECT_THAT(read_result_maps(folder / "result.h5")["attenuation"], SizeIs(8 * 10));
  folder.write("c.yaml", hdf5::File::open(folder / "result.h5").text_attribute("config").value());
  ASSERT_EQ(run_recon(folder, "--config c.yaml").status, 0);
  expect_whole("result.h5", false);
}

TEST_F(Released, AMatrixIsReplacedByItsLike) {
  folder.write("c.yaml",
               "{input: scan.h5, output: matrix.h5, grid: {size: [4, 4], spacing: 30 mm}, "
               "rays: {model: siddon}}");
  ASSERT_EQ(run_recon(folder, "matrix --config c.yaml").status, 0);
  expect_whole("matrix.h5");
}

TEST(Figure, HasXToTheRightAndYUp) {
  const Picture picture = draw_figure(
      {{2, {{{0, 0.01}, {0, 0.01}, {0}}}}, {sound_speed_field(1500, {1400, 1500, 1500, 1600})}},
      {});
  const auto first_pixel_of = [&](double share) {
    const Rgb colour = colour_at(Colormap::sequential, share);
    // Skips the top row of the colour bar.
    const auto start = picture.bytes.begin() + 3 * 100 * picture.width;
    const auto at =
        (std::search(start, picture.bytes.end(), colour.begin(), colour.end()) - start) / 3;
    return std::pair(at % picture.width, at / picture.width);
  };
  const auto [slow_x, slow_y] = first_pixel_of(0);
  const auto [fast_x, fast_y] = first_pixel_of(1);
  EXPECT_EQ(fast_x - slow_x, 240);
  EXPECT_GT(slow_y, fast_y + 100);
}

}  // namespace
}  // namespace recon::testing
