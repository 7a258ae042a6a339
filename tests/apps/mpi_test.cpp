
#include "io/hdf5/hdf5.hpp"
#include "kernels/runtime/error.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

namespace recon::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

#ifndef RECON_MPIRUN
#define RECON_MPIRUN ""
#endif

struct Ranks : ::testing::TestWithParam<Device> {
  void SetUp() override {
    if (std::string_view(RECON_MPIRUN).empty()) GTEST_SKIP() << "built without MPI";
    folder.write("c.yaml", "input: scan.h5\noutput: result.h5\ngrid: {size: [64, 64]}\ndevice: " +
                               to_string(GetParam()));
  }

  void simulate(const std::string& config) const {
    folder.write("s.yaml", "output: scan.h5\nphantom: {spacing: 2 mm}\n" + config);
    const Outcome outcome = run_recon(folder, "simulate --config s.yaml");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  /// `wrapper` comes between mpirun and the program. Open MPI leaks by design.
  [[nodiscard]] Outcome run(int ranks, const std::string& arguments = "",
                            const std::string& wrapper = "",
                            const std::string& command = "--config c.yaml ") const {
    return run_recon(folder, command + arguments,
                     ranks == 1 ? ""
                                : fmt::format("ASAN_OPTIONS=detect_leaks=0 timeout 120 {} "
                                              "--allow-run-as-root --oversubscribe --mca pml ob1 "
                                              "--mca btl self,vader -n {} {}",
                                              RECON_MPIRUN, ranks, wrapper));
  }

  [[nodiscard]] std::vector<double> result(const char* name) const {
    return hdf5::File::open(folder / "result.h5").dataset(name).read<double>();
  }

  [[nodiscard]] double rms_from(const std::vector<double>& alone, const char* name) const {
    const std::vector<double> together = result(name);
    EXPECT_EQ(together.size(), alone.size());
    EXPECT_TRUE(std::ranges::any_of(alone, [](double value) { return std::isfinite(value); }));
    double squares = 0;
    for (std::size_t i = 0; i < alone.size(); ++i) {
      if (std::isnan(alone[i]) != std::isnan(together.at(i))) return NAN;
      if (!std::isnan(alone[i])) squares += std::pow(alone[i] - together.at(i), 2);
    }
    return std::sqrt(squares / double(alone.size()));
  }

  void expect_one_image(std::initializer_list<int> teams, const std::string& arguments = "") const {
    ASSERT_EQ(run(1, arguments).status, 0);
    const auto speed = result("/sound_speed");
    const auto attenuation = result("/attenuation");
    const auto coverage = result("/coverage");
    const auto residual = result("/fit/residual");
    for (const int ranks : teams) {
      std::filesystem::remove(folder / "result.h5");
      const Outcome outcome = run(ranks, arguments);
      ASSERT_EQ(outcome.status, 0) << outcome.err;
      EXPECT_THAT(outcome.out, HasSubstr(fmt::format("{} ranks", ranks)));
      EXPECT_EQ(outcome.out.find("Result"), outcome.out.rfind("Result"));
      EXPECT_LT(rms_from(speed, "/sound_speed"), 0.1);
      EXPECT_LT(rms_from(attenuation, "/attenuation"), 0.005);
      EXPECT_LT(rms_from(coverage, "/coverage"), 1e-3 * std::ranges::max(coverage));
      EXPECT_LT(rms_from(residual, "/fit/residual"), 2e-9);
    }
  }

  TempFolder folder;
};

INSTANTIATE_TEST_SUITE_P(On, Ranks, ::testing::ValuesIn(compute_devices()), device_label);

TEST_P(Ranks, ShareStraightRays) {
  simulate("array: {elements: 240}\nnoise: {time: 20 ns, outliers: 0.01}");
  expect_one_image({2, 3});
}

TEST_P(Ranks, ShareSignals) {
  simulate("array: {elements: 40, radius: 50 mm}\nsignals: {noise: 10, faults: {dead: [3]}}");
  expect_one_image({2, 3});
}

TEST_P(Ranks, ShareBentRays) {
  simulate("array: {elements: 40}\nnoise: {time: 20 ns}");
  expect_one_image({2, 3}, "--set rays.model=fresnel --set rays.steps=2");
}

TEST_P(Ranks, ShareSlicesEvenWhenThereAreTooFew) {
  simulate("array: {elements: 32, slices: {count: 2, step: 5 mm}}\nnoise: {time: 20 ns}");
  expect_one_image({3});
}

TEST_P(Ranks, ShareTheShotsOfWaves) {
  const std::string device = "--device " + to_string(GetParam());
  folder.write("s.yaml",
               "output: result.h5\nphantom: {spacing: 1 mm}\nrays: {model: waves}\n"
               "array: {elements: 2, radius: 4 mm, slices: {count: 2, step: 1 mm}}");
  ASSERT_EQ(run(1, device, "", "simulate -c s.yaml ").status, 0);
  const std::array alone{result("/signals"), result("/reference/signals")};
  std::filesystem::remove(folder / "result.h5");
  const Outcome outcome = run(3, device, "", "simulate -c s.yaml ");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ((std::array{result("/signals"), result("/reference/signals")}), alone);
}

TEST_P(Ranks, AllEndWithTheErrorOfAny) {
  simulate("array: {elements: 32}");
  folder.write("odd.sh",
               R"([ "$OMPI_COMM_WORLD_RANK" = 0 ] || set -- "$@" --set "$ODD"; exec "$@")");
  for (const auto& [odd, message] : {std::pair{"input=absent.h5", "absent.h5"},
                                     std::pair{"output=other.h5", "different outputs"}}) {
    const Outcome outcome = run(2, "", fmt::format("env ODD={} sh odd.sh", odd));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(outcome.err.find(message), outcome.err.rfind(message));
  }
  EXPECT_THAT(folder.names(), ElementsAre("c.yaml", "odd.sh", "s.yaml", "scan.h5"));
}

TEST_P(Ranks, AllEndWhenOneIsKilled) {
  simulate("array: {elements: 64}");
  folder.write("kill.sh",
               R"([ "$OMPI_COMM_WORLD_RANK" = 0 ] || (sleep 1; kill -9 $$) & exec "$@")");
  const Outcome outcome = run(2, "--set solver.iterations=1000000", "sh kill.sh");
  EXPECT_EQ(outcome.status, 128 + 9);
  EXPECT_THAT(folder.names(), ElementsAre("c.yaml", "kill.sh", "s.yaml", "scan.h5"));
}

TEST(Launchers, ThatMpiCannotJoinAreRefused) {
  const TempFolder folder;
  const auto run = [&](const std::string& variables) {
    return run_recon(folder, "--set input=absent.h5 --set output=r.h5",
                     "ASAN_OPTIONS=detect_leaks=0 " + variables)
        .err;
  };
  EXPECT_THAT(run("SLURM_STEP_NUM_TASKS=2"), HasSubstr("srun --mpi=pmix"));
  EXPECT_THAT(run("SLURM_STEP_NUM_TASKS=2 SLURM_PTY_PORT=1"), HasSubstr("absent.h5"));
  EXPECT_THAT(run("SLURM_STEP_NUM_TASKS=2 OMPI_COMM_WORLD_SIZE=1"), HasSubstr("absent.h5"));
  if (std::string_view(RECON_MPIRUN).empty()) GTEST_SKIP() << "built without MPI";
  EXPECT_THAT(run("PMI_SIZE=2 PMI_RANK=0 OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 "
                  "OMPI_MCA_btl=self"),
              HasSubstr("the launcher is not that of recon's MPI"));
}

}  // namespace
}  // namespace recon::testing
