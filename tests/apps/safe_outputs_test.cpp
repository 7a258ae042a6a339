// No run loses a file or gives away the name of a folder.

#include <fmt/core.h>

#include <map>

#include "io/files/scan_file.hpp"
#include "io/job/provenance.hpp"
#include "tests/support/files.hpp"
#include "tests/support/scans.hpp"

namespace recon::testing {
namespace {

namespace fs = std::filesystem;
using namespace ::testing;

/// A folder with the files of release 0.1.0: scan.h5, signals.h5, result.h5 and matrix.h5.
struct SafeOutputs : Test {
  SafeOutputs() { fs::copy(source_file("tests/io/release_0.1.0"), folder.path()); }

  void expect_kept(const std::string& name, const std::string& arguments) const {
    const std::string before = read_bytes(folder / name);
    const Outcome outcome = run_recon(folder, arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(name), HasSubstr("choose another"))) << arguments;
    EXPECT_TRUE(read_bytes(folder / name) == before) << arguments;
  }

  void succeed(const std::string& arguments) const {
    const Outcome outcome = run_recon(folder, arguments);
    ASSERT_EQ(outcome.status, 0) << arguments << '\n' << outcome.err;
  }

  const std::string quick = " --set solver.iterations=1 --set solver.weight=1";
  TempFolder folder;
};

TEST_F(SafeOutputs, ASimulationOfWaterAloneReplacesItsOwn) {
  const char* const command =
      "simulate --set output=water.h5 --set phantom.kind=none --set array.elements=8";
  for (int run = 0; run < 2; ++run) EXPECT_EQ(run_recon(folder, command).status, 0);
}

TEST_F(SafeOutputs, AnOutputReplacesOnlyItsOwnKind) {
  Scan measured = read_scan(folder / "signals.h5");
  measured.truth.reset();
  write_scan(OutputFile(folder / "measured.h5"), measured);
  fs::copy(folder / "signals.h5", folder / "in.h5");
  const std::map<std::string, std::vector<std::string>> others{
      {"--set input=in.h5", {"signals.h5", "measured.h5", "scan.h5", "matrix.h5"}},
      {"matrix --set input=in.h5", {"scan.h5", "result.h5"}},
      {"pick --set input=in.h5", {"signals.h5", "measured.h5", "result.h5"}},
      {"simulate", {"measured.h5", "result.h5"}}};
  for (const auto& [command, names] : others) {
    for (const std::string& name : names)
      expect_kept(name, fmt::format("{} --set output={}", command, name));
  }
  EXPECT_THAT(refusal([&] {
                write_scan(OutputFile(folder / "measured.h5"), uniform_scan(ring_array(4, 0.1)));
              }),
              HasSubstr("only its own kind"));
}

TEST_F(SafeOutputs, AnImageJoinsAResultButReplacesNoDataAndNoFigure) {
  expect_kept("scan.h5", "convolve result.h5:/sound_speed 1 scan.h5:/tof");
  succeed("convolve result.h5:/sound_speed 1 result.h5:/smooth");
  succeed("convolve result.h5:/sound_speed 2 result.h5:/smooth");
  succeed("convolve result.h5:/sound_speed 1 image.png");
  const std::string job = "--set input=scan.h5 --set output=result.h5" + quick;
  expect_kept("image.png", job + " --set figure=image.png");
  succeed(job + " --set figure=figure.png");
  expect_kept("figure.png", "convolve result.h5:/sound_speed 1 figure.png");
}

TEST_F(SafeOutputs, NameInputsByChecksumAndNoFolder) {
  for (const char* name : {"Doe_Jane", "Doe_water"}) {
    fs::create_directory(folder / name);
    fs::copy(folder / "scan.h5", folder / name);
  }
  folder.write("c.yaml", R"(
input: {file: Doe_Jane/scan.h5, reference: {sound_speed: {file: Doe_water/scan.h5}}}
output: Doe_results/r.h5
figure: Doe_figures/r.png
report: Doe_reports/r.html
)");
  succeed("-c " + (folder / "c.yaml").string() + quick);
  for (const char* name : {"Doe_results/r.h5", "Doe_figures/r.png", "Doe_reports/r.html"}) {
    const std::string bytes = read_bytes(folder / name);
    EXPECT_FALSE(bytes.empty()) << name;
    EXPECT_EQ(bytes.find("Doe_"), std::string::npos) << name;
    EXPECT_EQ(bytes.find(folder.path().filename()), std::string::npos) << name;
  }
  const std::string sum = describe_bytes(folder / "scan.h5");
  EXPECT_THAT(
      hdf5::File::open(folder / "Doe_results/r.h5").text_attribute("config"),
      Optional(AllOf(HasSubstr("# \"scan.h5\": " + sum), HasSubstr("# \"2-scan.h5\": " + sum),
                     HasSubstr("{file: \"2-scan.h5\"}"))));
}

TEST(Provenance, SumsAFolderAsOneFileAndSamplesALargeOne) {
  const TempFolder folder;
  fs::create_directories(folder / "Doe/b");
  folder.write("Doe/a", "1234");
  folder.write("Doe/b/c", "56789");
  const Provenance provenance({.input = {folder / "Doe/"}});
  EXPECT_EQ(provenance.scan_name(), "folder");
  EXPECT_EQ(provenance.checksums, "# \"folder\": 9 bytes, CRC-32 cbf43926\n");  // the check value

  fs::resize_file(folder.write("large", ""), Index{1} << 36);
  EXPECT_EQ(describe_bytes(folder / "large"), "68719476736 bytes, sampled CRC-32 2a0e7dbb");
}

TEST_F(SafeOutputs, CompareTakesAMappedTruth) {
  const std::string plain = run_recon(folder, "compare scan.h5 result.h5").out;
  ASSERT_THAT(plain, HasSubstr("RMSE"));
  write_scan(OutputFile(folder / "bare.h5"), uniform_scan(ring_array(4, 0.1)));
  std::string keys;
  for (const char* key : {"x", "y", "sound_speed", "attenuation", "labels"})
    keys += fmt::format("{}: {{file: scan.h5}}, ", key);
  folder.write(
      "c.yaml",
      "input: {file: bare.h5, reference: {sound_speed: {file: scan.h5}}, truth: {" + keys + "}}");
  EXPECT_EQ(run_recon(folder, "compare bare.h5 result.h5 -c c.yaml").out, plain);
}

}  // namespace
}  // namespace recon::testing
