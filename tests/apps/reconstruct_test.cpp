#include "io/files/result_file.hpp"
#include "io/files/scan_file.hpp"
#include "io/images/png.hpp"
#include "recon/simulation/simulate.hpp"
#include "tests/support/files.hpp"
#include "tests/support/scans.hpp"

namespace recon::testing {
namespace {

namespace fs = std::filesystem;
using namespace ::testing;

/// A folder with a two-line config, c.yaml, that turns scan.h5 into result.h5.
struct Program : Test {
  Program() { folder.write("c.yaml", "input: scan.h5\noutput: result.h5\n"); }

  void save(const Scan& scan) const { write_scan(OutputFile(folder / "scan.h5"), scan); }
  void save_small_phantom() const {
    save(simulate({.geometry = ring_array(24, 0.1), .phantom = {.spacing = 4e-3}}));
  }
  [[nodiscard]] Outcome run(const std::string& arguments = "",
                            const std::string& before = "") const {
    return run_recon(folder, "--config c.yaml " + arguments, before);
  }
  [[nodiscard]] hdf5::Dataset result(const char* name) const {
    return hdf5::File::open(folder / "result.h5").dataset(name);
  }

  /// Reconstructs a disc in a uniform medium, and returns the speeds inside and outside it.
  [[nodiscard]] std::array<double, 2> disc_speeds(const ScanGeometry& geometry, Ellipsoid disc,
                                                  double medium) const {
    Scan scan = simulate({geometry, {.kind = "none", .ellipsoids = {disc}}, {}, medium});
    scan.reference_speed.reset();
    scan.truth.reset();
    save(scan);
    const Outcome outcome = run();
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    const Maps maps = read_result_maps(folder / "result.h5");
    const auto at = [&](int axis) {
      const std::vector<double>& centres = maps.axes.centres[axis];
      return std::ranges::lower_bound(centres, disc.center[axis]) - centres.begin();
    };
    return {maps["sound_speed"].at(at(1) * maps.axes.size().x + at(0)), maps["sound_speed"][0]};
  }

  TempFolder folder;
};

TEST_F(Program, RunsEveryShippedConfig) {
  // The arrays are thinned out, which keeps this quick under the sanitizers too.
  const std::vector<std::pair<std::string, std::string>> runs{
      {"phantom.yaml", "simulate --set array.elements=48 --set phantom.spacing=1mm"},
      {"scan.yaml", "--set validate.max_rmse=16 --set validate.max_attenuation_rmse=0.2"},
      {"classic.yaml", "--set validate.max_rmse=24"},
      {"bowl_phantom.yaml",
       "simulate --set array.emitters=32 --set array.receivers=64 --set phantom.spacing=3mm"},
      {"signals_phantom.yaml", "simulate --set array.elements=48"},
      {"bowl.yaml", "--set validate.max_rmse=24"}};
  std::vector<std::string> untested;
  for (const auto& entry : fs::directory_iterator(source_file("configs"))) {
    const std::string name = entry.path().filename();
    if (!entry.is_regular_file()) continue;
    fs::copy(entry, folder / name);
    if (std::ranges::none_of(runs, [&](auto& one) { return one.first == name; }))
      untested.push_back(name);
  }
  // These need public data, and run with the tests of MAT files and of simulated waves.
  EXPECT_THAT(untested, UnorderedElementsAre("arrenaes.yaml", "open_ust.yaml", "stride.yaml",
                                             "stride_phantom.yaml"));
  for (const auto& [name, arguments] : runs) {
    const Outcome outcome =
        run_recon(folder, std::string(arguments).append(" --config ").append(name));
    EXPECT_EQ(outcome.status, 0) << name << outcome.out;
    EXPECT_EQ(outcome.err, "") << name;
  }
  for (const char* figure : {"out/result.png", "out/bowl.png"})
    EXPECT_GT(read_png(folder / figure).width, 1000);
}

TEST_F(Program, ReconstructsRadarAndWood) {
  const auto radar = disc_speeds(boreholes(24, 5, 10), {{2, 6}, {1.2, 1.2, 1}, {}, 1.2e8}, 1.4e8);
  EXPECT_NEAR(radar[0], 1.2e8, 0.07e8);
  EXPECT_NEAR(radar[1], 1.4e8, 0.03e8);
  const auto wood =
      disc_speeds(ring_array(32, 0.25), {{0.06, -0.04}, {0.08, 0.08, 1}, {}, 400}, 1200);
  EXPECT_NEAR(wood[0], 400, 40);
}

TEST_F(Program, LimitsSetTheStatusAndCompareAgrees) {
  save_small_phantom();
  const Outcome missed = run("--set validate.max_rmse=0.01");
  EXPECT_EQ(missed.status, 3);
  EXPECT_THAT(missed.err, HasSubstr("validate.max_rmse is 0.01"));
  const Outcome compared = run_recon(folder, "compare scan.h5 result.h5");
  EXPECT_EQ(compared.status, 0);
  EXPECT_THAT(compared.out, HasSubstr("RMSE"));
  EXPECT_THAT(missed.out, HasSubstr(compared.out));
  EXPECT_EQ(run_recon(folder, "compare scan.h5 result.h5 --set validate.min_ssim=1").status, 3);
  save(uniform_scan(ring_array(8, 0.1)));
  EXPECT_EQ(run("--set validate.max_rmse=1").status, 2);
}

TEST_F(Program, TheStoredConfigRepeatsTheRun) {
  save_small_phantom();
  ASSERT_EQ(run().status, 0);
  const std::vector<float> first = result("sound_speed").read<float>();
  folder.write("c.yaml",
               hdf5::File::open(folder / "result.h5").text_attribute("config").value_or(""));
  ASSERT_EQ(run().status, 0);
  EXPECT_EQ(result("sound_speed").read<float>(), first);
}

TEST_F(Program, AStackIsSortedButItsResidualsKeepTheScansOrder) {
  ScanGeometry geometry = ring_array(12, 0.1);
  geometry.slice_z = {0.02, 0.01, 0.03};
  Scan scan = uniform_scan(geometry);
  scan.reference_speed = 1500;
  for (int at = 0; at < 144; ++at) scan.readings.tof[at] *= 1500 / 1520.0F;
  scan.readings.tof[5] = NAN;
  std::fill_n(&scan.readings.tof[288], 144, NAN);
  save(scan);
  const Outcome outcome = run("--set figure=f.png");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("1 of 3 slices"));

  const Maps maps = read_result_maps(folder / "result.h5");
  const Extent size = maps.axes.size();
  const auto middle = [&](int z) {
    return maps["sound_speed"][(z * size.y + size.y / 2) * size.x + size.x / 2];
  };
  EXPECT_THAT((std::array{middle(0), middle(1), middle(2)}),
              ElementsAre(FloatNear(1500, 0.1), FloatNear(1520, 3), FloatNear(1500, 0.1)));
  EXPECT_THAT(result("fit/residual").shape(), ElementsAre(3, 12, 12));
  const std::vector<float> residual = result("fit/residual").read<float>();
  for (int at = 0; at < 432; ++at)
    ASSERT_EQ(std::isnan(residual[at]), !(scan.readings.tof[at] > 0)) << at;
}

TEST_F(Program, ExportsTheMatrixInFileOrder) {
  ScanGeometry geometry{
      2, {{0.5e-3, 0.5e-3}, {0, 2.5e-3}}, {{2.25e-3, 0.5e-3}, {0, 2.5e-3}, {4e-3, 2.5e-3}}};
  geometry.pairs = {{1, 2}, {1, 1}, {0, 2}, {0, 0}};
  geometry.slice_z = {1, 0};
  save({.geometry = geometry, .readings = {.tof = {0, 1, NAN, NAN, NAN, 1, NAN, 1}}});
  const Outcome outcome =
      run_recon(folder,
                "matrix -c c.yaml --set rays.model=siddon "
                "--set 'grid={spacing: 1 mm, size: [4, 4], center: [2 mm, 2 mm]}'");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(result("matrix/shape").read<int>(), ElementsAre(2, 32));
  EXPECT_THAT(result("matrix/pairs").read<int>(), ElementsAre(1, 2, 0, 0));
  EXPECT_THAT(result("matrix/indptr").read<int>(), ElementsAre(0, 4, 7));
  EXPECT_THAT(result("matrix/indices").read<int>(), ElementsAre(24, 25, 26, 27, 0, 1, 2));
  EXPECT_THAT(result("matrix/data").read<double>(),
              Pointwise(DoubleNear(1e-9), {1e-3, 1e-3, 1e-3, 1e-3, 0.5e-3, 1e-3, 0.25e-3}));
}

TEST_F(Program, SimulatesWithAnArrayFromAFile) {
  save(uniform_scan(boreholes(6, 0.2, 0.2)));
  EXPECT_EQ(run_recon(folder, "simulate --set array.file=scan.h5 --set output=scan.h5").status, 2);
  ASSERT_EQ(run_recon(folder, "simulate --set array.file=scan.h5 --set output=new.h5").status, 0);
  const Scan scan = read_scan(folder / "new.h5");
  EXPECT_EQ(scan.geometry.receivers, boreholes(6, 0.2, 0.2).receivers);
  EXPECT_GT(std::ranges::max(scan.readings.loss), 10);
}

TEST_F(Program, WithoutAGpuCudaIsAnErrorAndAutoIsTheCpu) {
  save_small_phantom();
  const Outcome cuda = run("--device cuda", "CUDA_VISIBLE_DEVICES=");
  EXPECT_EQ(cuda.status, 2);
  EXPECT_THAT(cuda.err, AllOf(HasSubstr("device cuda"), HasSubstr("cpu")));
  EXPECT_THAT(run("--device gpu").err, HasSubstr("unknown device 'gpu'"));
  EXPECT_THAT(run("--device auto", "CUDA_VISIBLE_DEVICES=").out, HasSubstr("cpu ("));
}

TEST_F(Program, AGpuThatCannotRunThisBuildIsPassedOver) {
  if (devices(Backend::cuda).empty()) GTEST_SKIP() << "no GPU";
  save(uniform_scan(ring_array(256, 0.1)));
  // The driver may then use neither the machine code nor the PTX.
  const std::string no_code =
      "OMP_NUM_THREADS=1 CUDA_FORCE_PTX_JIT=1 CUDA_DISABLE_PTX_JIT=1 CUDA_CACHE_DISABLE=1";
  const Outcome automatic =
      run_recon(folder, "check -c c.yaml --set solver.iterations=10000", no_code);
  EXPECT_EQ(automatic.status, 0) << automatic.err;
  EXPECT_THAT(automatic.out, HasSubstr("cpu ("));
  EXPECT_THAT(automatic.err, HasSubstr("using the CPU"));
  EXPECT_EQ(run("--device cuda", no_code).status, 2);
}

TEST_F(Program, BadUsageAndInputGiveOneLineAndStatusTwo) {
  folder.write("scan.h5", "not HDF5");
  folder.write("mine.h5", "mine");
  for (const char* arguments :
       {"-c c.yaml", "-c absent.yaml", "-c c.yaml --bogus", "bogus", "simulate", "compare scan.h5",
        "-c c.yaml --set output=mine.h5", "-c c.yaml --set output=c.yaml"}) {
    const Outcome outcome = run_recon(folder, arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_THAT(folder.names(), ElementsAre("c.yaml", "mine.h5", "scan.h5"));
  EXPECT_THAT(run_recon(folder, "--help").out, AllOf(HasSubstr("--set"), HasSubstr("simulate")));
}

TEST_F(Program, AFullDiskLeavesTheEarlierResult) {
  save_small_phantom();
  const std::string quick = "--set solver.iterations=2 --set solver.weight=1";
  ASSERT_EQ(run(quick).status, 0);
  const std::string earlier = read_bytes(folder / "result.h5");
  // The shell counts blocks of 512 bytes. The last limit fails only when the file is closed.
  for (const std::size_t blocks :
       {std::size_t{1}, earlier.size() / 1024, (earlier.size() - 1) / 512}) {
    const Outcome outcome =
        run(quick, "ulimit -f " + std::to_string(blocks) + "; ASAN_OPTIONS=detect_leaks=0");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(StartsWith("recon: result.h5"), EndsWith("too large\n")));
    EXPECT_EQ(read_bytes(folder / "result.h5"), earlier);
    EXPECT_THAT(folder.names(), ElementsAre("c.yaml", "result.h5", "scan.h5"));
  }
}

TEST_F(Program, DefaultsBeatItsAuthorsSartOnTheMeasuredOpenUstScan) {
  RECON_REQUIRE_DATA(scan, "open-ust/scan.h5");
  const Outcome outcome = run("--set validate.max_rmse=16 --set input=" + scan.string());
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

}  // namespace
}  // namespace recon::testing
