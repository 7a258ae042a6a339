#include <cstring>

#include "io/figure/figure.hpp"
#include "io/files/map_datasets.hpp"
#include "io/files/scan_file.hpp"
#include "io/outputs/result_formats.hpp"
#include "io/report/summary.hpp"
#include "recon/simulation/simulate.hpp"
#include "tests/support/files.hpp"
#include "tests/support/scans.hpp"

namespace recon::testing {
namespace {

namespace fs = std::filesystem;
using namespace ::testing;

template <class T>
T value_at(const std::string& bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, &bytes.at(offset + sizeof value - 1) + 1 - sizeof value, sizeof value);
  return value;
}

/// 3 × 4 × 5 voxels of 1, 2 and 3 mm, with a mark at (12, −3, 39) mm.
struct MarkedVoxel : Test {
  MarkedVoxel() {
    result.maps = {{3,
                    {{{0.010, 0.011, 0.012},
                      {-0.005, -0.003, -0.001, 0.001},
                      {0.030, 0.033, 0.036, 0.039, 0.042}}}},
                   {sound_speed_field(1500, std::vector(60, 1500.F)),
                    attenuation_field(std::vector(60, 0.5F))}};
    result.maps.fields[0].values[(3 * 4 + 1) * 3 + 2] = 1567.25F;
    result.maps.fields[0].values[0] = 1600;
  }

  std::vector<fs::path> write(const std::string& name) const {
    Claims claims({});
    return result_format(name)->prepare(folder / name, forecast, claims)(
        {.result = result,
         .observer = {.warn = [&](const std::string& text) { warnings += text; }}});
  }

  static std::string dicom_text(const std::string& bytes, char group, int element,
                                const char* type = "DS") {
    const std::size_t at =
        bytes.find({group, 0, char(element), char(element >> 8), type[0], type[1]});
    const std::string text = bytes.substr(at + 8, value_at<std::uint16_t>(bytes, at + 6));
    return text.substr(0, text.find(' '));
  }

  /// Leaves the layer with the mark, across x or y.
  void cut_section(int axis) {
    const std::vector<float> all = std::exchange(result.maps.fields[0].values, {});
    for (int i = 0; i < 60; ++i) {
      if (axis == 0 ? i % 3 == 2 : i / 3 % 4 == 1) result.maps.fields[0].values.push_back(all[i]);
    }
    result.maps.fields.resize(1);
    result.maps.axes.centres.at(axis) = {axis == 0 ? 0.012 : -0.003};
  }

  mutable std::string warnings;
  TempFolder folder;
  Forecast forecast{.maps = {"attenuation"}};
  Result result{{Layout(ring_array(4, 1))}};
};

TEST_F(MarkedVoxel, IsInPlaceInNifti) {
  if (result_format("r.nii")->prepare == nullptr) GTEST_SKIP() << "built without nifti_clib";
  EXPECT_THAT(write("r.nii.gz"), ElementsAre(folder / "r.nii.gz", folder / "r_attenuation.nii.gz"));
  write("r.nii.gz");
  const std::string bytes = read_bytes(write("r.nii")[0]);
  ASSERT_THAT(bytes, SizeIs(352 + 4 * 60));
  EXPECT_THAT((value_at<std::array<short, 4>>(bytes, 40)), ElementsAre(3, 3, 4, 5));
  EXPECT_THAT((value_at<std::array<float, 12>>(bytes, 280)),
              ElementsAre(1, 0, 0, 10, 0, 2, 0, -5, 0, 0, 3, 30));
  EXPECT_EQ(value_at<float>(bytes, 352 + 4 * (2 + 3 * 1 + 12 * 3)), 1567.25F);

  folder.write("theirs.nii", std::string(bytes).replace(148, 5, "other"));
  EXPECT_THAT(refusal([&] { write("theirs.nii"); }), HasSubstr("recon did not write it"));
  forecast.slice_z = {0, 1, 3};
  EXPECT_THAT(refusal([&] { write("r.nii"); }), HasSubstr("uneven heights"));
}

TEST_F(MarkedVoxel, UnpacksFromGzipAsThePlainNifti) {
  if (!obstacle_to_writing("r.nii").empty()) GTEST_SKIP() << "built without nifti_clib";
  result.maps.fields[0].values.resize(200'000);  // several pieces
  for (int i = 0; float& value : result.maps.fields[0].values) value = std::sin(float(i++));
  const fs::path packed = write("packed.nii.gz")[0];
  ASSERT_EQ(std::system(("gzip -d " + packed.string()).c_str()), 0);
  EXPECT_TRUE(read_bytes(folder / "packed.nii") == read_bytes(write("plain.nii")[0]));
}

TEST_F(MarkedVoxel, IsInPlaceInDicom) {
  if (result_format("r.dcm")->prepare == nullptr) GTEST_SKIP() << "built without GDCM";
  write("r.dcm");
  const std::string bytes = read_bytes(write("r.dcm")[0] / "00004.dcm");
  EXPECT_THAT(folder.names(), ElementsAre("r.dcm", "r_attenuation.dcm"));
  const auto decimals = [&](char group, int element) { return dicom_text(bytes, group, element); };
  EXPECT_EQ(decimals(0x20, 0x32), R"(-12\-1\39)");
  EXPECT_EQ(decimals(0x20, 0x37), R"(1\0\0\0\1\0)");
  EXPECT_EQ(decimals(0x28, 0x30), R"(2\1)");
  // (−12, 3) is in column 0 and row 2.
  const auto stored = value_at<std::uint16_t>(bytes, bytes.size() - 2 * 12 + 2 * (2 * 3));
  EXPECT_NEAR(std::stod(decimals(0x28, 0x1053)) * stored + std::stod(decimals(0x28, 0x1052)),
              1567.25, 1e-3);

  folder.write("r.dcm/notes.txt", "mine");
  EXPECT_THAT(refusal([&] { write("r.dcm"); }), HasSubstr("recon did not write it"));
}

TEST_F(MarkedVoxel, AVerticalSectionStandsUprightInDicom) {
  if (!obstacle_to_writing("r.dcm").empty()) GTEST_SKIP() << "built without GDCM";
  const Maps volume = result.maps;
  for (const auto& [axis, position, cosines, spacing, letters, columns, column] :
       {std::tuple{1, R"(-12\3\42)", R"(1\0\0\0\0\-1)", R"(3\1)", R"(L\F)", 3, 0},
        std::tuple{0, R"(-12\-1\42)", R"(0\1\0\0\0\-1)", R"(3\2)", R"(P\F)", 4, 2}}) {
    result.maps = volume;
    cut_section(axis);
    const std::string bytes = read_bytes(write("r.dcm")[0] / "00001.dcm");
    EXPECT_FALSE(fs::exists(folder / "r.dcm/00002.dcm"));
    EXPECT_EQ(dicom_text(bytes, 0x20, 0x32), position);
    EXPECT_EQ(dicom_text(bytes, 0x20, 0x37), cosines);
    EXPECT_EQ(dicom_text(bytes, 0x28, 0x30), spacing);
    EXPECT_EQ(dicom_text(bytes, 0x20, 0x20, "CS"), letters);
    // The mark is the highest value, in the second of five rows.
    EXPECT_EQ(value_at<std::uint16_t>(bytes, bytes.size() - 2 * (4 * columns - column)), 65535);
  }
}

TEST_F(MarkedVoxel, DicomPassesItsValidator) {
  if (!obstacle_to_writing("r.dcm").empty()) GTEST_SKIP() << "built without GDCM";
  if (std::system("command -v dciodvfy >/dev/null") != 0) GTEST_SKIP() << "install dicom3tools";
  write("volume.dcm");
  cut_section(1);
  write("section.dcm");
  for (const std::string name : {"volume.dcm", "volume_attenuation.dcm", "section.dcm"}) {
    const std::string command =
        fmt::format("cd '{}' && dciodvfy {}/00001.dcm 2>log", folder.path().string(), name);
    EXPECT_EQ(std::system(command.c_str()), 0);
    EXPECT_THAT(read_bytes(folder / "log"),
                AllOf(HasSubstr("WordSCImage"), Not(HasSubstr("Error"))));
  }
}

TEST_F(MarkedVoxel, KeepsAnEarlierAttenuationThatWasEdited) {
  const Maps both = result.maps;
  for (const auto& [name, edited] : {std::pair{"r.nii", "r_attenuation.nii"},
                                     std::pair{"r.dcm", "r_attenuation.dcm/00002.dcm"}}) {
    if (!obstacle_to_writing(name).empty()) GTEST_SKIP() << "built without " << name;
    result.maps = both;
    write(name);
    std::string bytes = read_bytes(folder / edited);
    ++bytes.back();
    folder.write(edited, bytes);
    result.maps.fields.pop_back();
    warnings.clear();
    write(name);
    EXPECT_EQ(read_bytes(folder / edited), bytes);
    EXPECT_THAT(warnings, HasSubstr("is kept"));
  }
}

TEST_F(MarkedVoxel, ANewFieldReachesEveryWriterFigureAndMetric) {
  const int height = draw_figure(result.maps, {}).height;
  result.maps.add({"density", "kg/m3", 1000, std::vector(60, 1050.F)});
  forecast.maps.emplace_back("density");
  EXPECT_GT(draw_figure(result.maps, {}).height, height);
  const Truth truth{result.maps, std::vector<std::uint16_t>(60, first_scored_label)};
  EXPECT_THAT(summarize(compare(truth, result.maps)), HasSubstr("Density      RMSE 0.000 kg/m3"));
  const hdf5::File file = hdf5::File::in_memory("maps");
  MapWriter(file, "/", result.maps.axes).write(result.maps);
  EXPECT_THAT(file.dataset("/density").read<float>(), Each(1050));
  for (const std::string ending : {".nii.gz", ".dcm"}) {
    if (!obstacle_to_writing("r" + ending).empty()) GTEST_SKIP() << "built without " << ending;
    EXPECT_EQ(write("r" + ending).at(2), folder / ("r_density" + ending));
  }
}

TEST_F(MarkedVoxel, TakesTheAttenuationOfAnEarlierRunAway) {
  for (const std::string ending : {".nii.gz", ".dcm"}) {
    if (!obstacle_to_writing("r" + ending).empty()) GTEST_SKIP() << "built without " << ending;
    result.maps.fields.resize(2, attenuation_field(std::vector(60, 0.5F)));
    forecast.maps = {"attenuation"};
    const fs::path beside = write("r" + ending).at(1);
    result.maps.fields.pop_back();
    forecast.maps.clear();
    write("r" + ending);
    EXPECT_FALSE(fs::exists(beside));
    EXPECT_THAT(warnings, HasSubstr("removed " + beside.string()));

    write(beside.filename());  // another job's sound speed
    write("r" + ending);
    EXPECT_TRUE(fs::exists(beside));
    forecast.maps = {"attenuation"};
    EXPECT_THAT(refusal([&] { write("r" + ending); }), HasSubstr(beside.string()));
  }
}

TEST_F(MarkedVoxel, LiesAtTheHeightOfAFlatArray) {
  if (!obstacle_to_writing("r.nii").empty()) GTEST_SKIP() << "built without nifti_clib";
  ScanGeometry ring = ring_array(4, 1);
  ring.dimensions = 3;
  for (int i = 0; i < 4; ++i) ring.emitters[i].z = ring.receivers[i].z = 0.025;
  result.problem.layout = Layout(ring);
  result.maps.axes.dimensions = 2;
  result.maps.axes.centres[2] = {0};
  EXPECT_EQ(value_at<float>(read_bytes(write("r.nii")[0]), 280 + 4 * 11), 25);
}

TEST(Report, ShowsEverythingAndKeepsTextAsText) {
  const TempFolder folder;
  ScanGeometry stack = ring_array(16, 0.1);
  stack.slice_z = {-0.01, 0, 0.01};
  Scan scan = simulate({.geometry = stack, .phantom = {.spacing = 5e-3}});
  std::fill_n(scan.readings.tof.begin(), 16 * 16, NAN);
  write_scan(OutputFile(folder / "<img src=x>.h5"), scan);
  const std::string job = "--set 'input=<img src=x>.h5' --set output=r.h5 --set report=r.html";
  ASSERT_EQ(run_recon(folder, job).status, 0);
  const Outcome again = run_recon(folder, job);
  EXPECT_EQ(again.status, 0);
  EXPECT_EQ(std::ranges::count(again.err, '\n'), 1) << again.err;
  const std::string page = read_bytes(folder / "r.html");
  for (const char* text : {"&#60;img src=x&#62;.h5", "Sound speed: error",
                           "Attenuation over sound speed", "Coverage", "Residuals", "Convergence",
                           "x (mm)", "z = -10.00 mm|z = 0.00 mm", "1 of 3 slices", "spacing:"}) {
    EXPECT_NE(page.find(text), std::string::npos) << text;
  }
  for (const char* text : {"<img", "http:", "https:"})
    EXPECT_EQ(page.find(text), std::string::npos) << text;

  folder.write("r.html", "<!doctype html>mine");
  EXPECT_EQ(run_recon(folder, job).status, 2);
}

struct Check : Test {
  [[nodiscard]] Outcome check(const Scan& scan, const std::string& more = "") const {
    write_scan(OutputFile(folder / "s.h5"), scan);
    return run_recon(folder, "check --set input=s.h5 " + more);
  }

  TempFolder folder;
};

TEST_F(Check, SaysWhatAScanHoldsAndWritesNothing) {
  Scan scan = uniform_scan(ring_array(16, 0.1));
  for (int other = 0; other < 16; ++other)
    scan.readings.tof[3 * 16 + other] = scan.readings.tof[other * 16 + 3] = NAN;
  const Outcome outcome = check(scan, "--set output=out/r.h5");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("225 of 256 finite"), HasSubstr("MB for the solve"),
                                 HasSubstr("with 1 warning")));
  EXPECT_THAT(outcome.err, HasSubstr("element 3"));
  EXPECT_THAT(folder.names(), ElementsAre("s.h5"));
  EXPECT_THAT(check(scan, "--set memory_limit=1kB").err, HasSubstr("memory_limit is"));
  EXPECT_EQ(check(scan, "--set output=s.h5").status, 2);

  for (float& time : scan.readings.tof) time *= 1e6F;
  const Outcome scaled = check(scan);
  EXPECT_EQ(scaled.status, 2);
  EXPECT_THAT(scaled.out, HasSubstr("to 133.3 s"));
  EXPECT_THAT(scaled.err, HasSubstr("times in µs"));
}

TEST_F(Check, FindsMixUpsThatLeaveEveryShapeValid) {
  ScanGeometry geometry = boreholes(12, 0.1, 0.2);
  for (Point& point : geometry.receivers) point.y = point.y * point.y * 8;
  Scan scan = uniform_scan(geometry);
  EXPECT_EQ(check(scan).status, 0);
  Scan transposed = scan;
  for (int i = 0; i < 144; ++i)
    transposed.readings.tof[i] = scan.readings.tof[i % 12 * 12 + i / 12];
  EXPECT_THAT(check(transposed).err, HasSubstr("emitters and receivers swapped"));
  EXPECT_EQ(
      check(transposed, "--set 'input={file: s.h5, tof: {axes: [receiver, emitter]}}'").status, 0);

  for (int i = 0; i < 121; ++i) geometry.pairs.push_back({i / 11, i % 11});
  scan = uniform_scan(geometry);
  for (Pair& pair : scan.geometry.pairs) pair = {pair.emitter + 1, pair.receiver + 1};
  EXPECT_THAT(check(scan).err, HasSubstr("counts from 1"));
}

}  // namespace
}  // namespace recon::testing
