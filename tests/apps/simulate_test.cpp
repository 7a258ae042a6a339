#include "tests/support/files.hpp"

namespace recon::testing {
namespace {

using ::testing::ElementsAre;

TEST(SimulateWaves, ItsScanHasSnapshotsAndReconstructsOnDefaults) {
  const TempFolder folder;
  folder.write("s.yaml", R"(output: scan.h5
array: {elements: 20, radius: 13 mm, width: 0.5 mm}
phantom:
  ellipsoids: [{center: [1 mm, 0], radii: 7 mm, tissue: cyst}]
  spacing: 0.5 mm
rays: {model: waves}
snapshots: {times: [0, 10 us], emitter: 5}
)");
  const Outcome simulated = run_recon(folder, "simulate --config s.yaml");
  ASSERT_EQ(simulated.status, 0) << simulated.err;

  const hdf5::File file = hdf5::File::open(folder / "scan.h5");
  const std::vector<double> x = file.dataset("/snapshots/x").read<double>();
  const std::vector<double> y = file.dataset("/snapshots/y").read<double>();
  const hdf5::Dataset snapshots = file.dataset("/snapshots/pressure");
  ASSERT_THAT(snapshots.shape(), ElementsAre(2, y.size(), x.size()));
  const std::vector<float> pressure = snapshots.read<float>();
  const auto loudest = std::size_t(std::ranges::max_element(pressure) - pressure.begin());
  EXPECT_EQ(loudest / x.size() / y.size(), 1);
  // The pulse's centre left the emitter, at the ring's top, after 2.5 µs.
  EXPECT_NEAR(std::hypot(x[loudest % x.size()], y[loudest / x.size() % y.size()] - 0.013), 0.01125,
              0.001);

  // Plain water errs by 40 m/s.
  const Outcome solved =
      run_recon(folder, "--set input=scan.h5 --set output=r.h5 --set validate.max_rmse=16");
  EXPECT_EQ(solved.status, 0) << solved.out << solved.err;
}

TEST(SimulateWaves, StridesBreastBecomesAScoredMapInTwoCommands) {
  RECON_REQUIRE_DATA(model, "stride/anastasio2D-TrueModel.h5");
  const TempFolder folder;
  std::filesystem::create_directory_symlink(std::filesystem::absolute(model).parent_path(),
                                            folder / "stride");
  for (const std::string name : {"stride_phantom.yaml", "stride.yaml"})
    folder.write(name, read_bytes(source_file("configs/" + name)));
  // Few elements and long waves keep this quick.
  const Outcome simulated = run_recon(
      folder, "simulate -c stride_phantom.yaml --set array.elements=12 --set frequency=100kHz");
  ASSERT_EQ(simulated.status, 0) << simulated.err;
  const Outcome solved = run_recon(folder, "-c stride.yaml --set validate.max_rmse=45");
  EXPECT_EQ(solved.status, 0) << solved.out << solved.err;
  EXPECT_TRUE(std::filesystem::exists(folder / "out/stride_result.png"));
}

}  // namespace
}  // namespace recon::testing
