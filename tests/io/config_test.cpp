#include "io/config/config.hpp"

#include <numbers>

#include "io/config/simulation_config.hpp"
#include "tests/support/files.hpp"

namespace recon::testing {
namespace {

using namespace ::testing;

const std::string minimal = "input: in.h5\noutput: out.h5\n";

struct ConfigFile : Test {
  Setting load(const std::string& text, const std::vector<std::string>& overrides = {}) const {
    return Setting::load(folder.write("c.yaml", text), overrides);
  }
  Config read(const std::string& text, const std::vector<std::string>& overrides = {}) const {
    return read_config(load(text, overrides));
  }
  std::string refused(const std::string& text,
                      const std::vector<std::string>& overrides = {}) const {
    return refusal([&] { read(text, overrides); });
  }

  TempFolder folder;
};

TEST_F(ConfigFile, ReadsEveryKeyWithUnits) {
  const Config config = read(minimal + R"(figure: /abs/f.png
device: cpu
memory_limit: 4 GB
grid: {spacing: [1 mm, 0.002, 500um], size: [3, 4, 5], center: [-1 cm, 0, 1e-3]}
rays: {model: Siddon, storage: matrix}
solver: {method: lsqr, iterations: 100, weight: 0, bounds: [1350, 1.7 km/s]}
validate: {max_rmse: 12 m/s}
)");
  const Settings& settings = config.settings;
  EXPECT_EQ(config.input.file, folder / "in.h5");
  EXPECT_EQ(config.figure, "/abs/f.png");
  EXPECT_EQ(settings.memory_limit, 4'000'000'000U);
  EXPECT_EQ(settings.grid.spacing, (Point{0.001, 0.002, 0.0005}));
  EXPECT_EQ(settings.grid.size, (Extent{3, 4, 5}));
  EXPECT_EQ(settings.grid.center, (Point{-0.01, 0, 0.001}));
  EXPECT_EQ(settings.rays.model, "siddon");
  EXPECT_EQ(settings.solver.weight, 0);
  EXPECT_EQ(settings.solver.bounds, (std::array{1350.0, 1700.0}));
  EXPECT_EQ(config.limits.max_rmse, 12);
}

TEST_F(ConfigFile, ReadsAFileFromAWindowsEditor) {
  const Config config = read(
      "\xEF\xBB\xBFinput: in.h5 \r\n\r\noutput: 'out.h5'\r\ngrid:\r\nsolver:\r\n  iterations: "
      "7\r\n");
  EXPECT_EQ(config.input.file, folder / "in.h5");
  EXPECT_EQ(config.settings.solver.iterations, 7);
}

TEST_F(ConfigFile, ReadsNoBreakSpacesAndLoneCarriageReturns) {
  const Config config = read(minimal + "grid:\r\u00a0\u00a0spacing:\u00a02\u00a0mm\r");
  EXPECT_EQ(config.settings.grid.spacing, (Point{2e-3, 2e-3, 2e-3}));
}

TEST_F(ConfigFile, OverridesReplaceAddAndClear) {
  const Config config =
      read(minimal + "solver: {weight: 2, iterations: 5, method: sart}\n",
           {"solver.weight=auto", "solver.iterations=", "grid.size=[8, 9]", "output=a: #1.h5"});
  EXPECT_EQ(config.settings.solver.weight, std::nullopt);
  EXPECT_EQ(config.settings.solver.iterations, std::nullopt);
  EXPECT_EQ(config.settings.solver.method, "sart");
  EXPECT_EQ(config.settings.grid.size, (Extent{8, 9, 1}));
  EXPECT_EQ(config.outputs.at(0), folder / "a: #1.h5");
}

TEST_F(ConfigFile, MistakesAreNamedWithTheirLineAndCure) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"solver:\n  metod: tv", "c.yaml:4: solver.metod: unknown key; did you mean 'method'?"},
      {"colour: red", "c.yaml:3: colour: unknown key; use one of input, output"},
      {"input: again.h5", "c.yaml:3: input: given twice"},
      {"rays: {model: josef}", "did you mean 'joseph'?"},
      {"rays: {model:joseph}", "put a space after the colon"},
      {"solver: lsqr", "solver: expected a section"},
      {"grid:\n  spacing: 1,5 mm", "c.yaml:4: grid.spacing: '1,5 mm' is not a number"},
      {"grid: {spacing: 1 ns}", "one of km, m, cm, mm"},
      {"grid: {spacing: nan}", "not a number"},
      {"grid: {spacing: -1}", "must be above 0"},
      {"grid: {size: [8, 8.5]}", "grid.size[1]: must be a whole number"},
      {"grid: {size: [8, 8], center: [0, 0, 0]}", "another list of the grid has 2"},
      {"solver: {bounds: [1700, 1350]}", "lower speed must come first"},
      {"figure: f.jpg", "end its name in .png"},
      {"grid: {size: [8, 8}", "c.yaml:3: not valid YAML"},
      {"---\ngrid: {}", "second YAML document"},
  };
  for (const auto& [text, message] : mistakes)
    EXPECT_THAT(refused(minimal + text), HasSubstr(message));
  EXPECT_THAT(refused(""), HasSubstr("c.yaml: input: missing"));
  EXPECT_THAT(refused(",sx,sy\n0,1,2\n"), HasSubstr("c.yaml:1: not valid YAML"));
  EXPECT_THAT(refused("inptu: a.h5"), HasSubstr("did you mean 'input'?"));
  EXPECT_THAT(refused(minimal, {"solvr.weight=1"}), StartsWith("--set solvr: unknown key"));
  EXPECT_THAT(refused(minimal, {"solver"}), HasSubstr("key=value"));
  EXPECT_THAT(refused(minimal + "colour: red", {"device=cpu"}), HasSubstr("c.yaml:3: colour"));
}

TEST_F(ConfigFile, TheResolvedConfigReadsBackWhateverTheNames) {
  Config config = read(minimal + "validate: {min_ssim: 0.5}\nsolver: {bounds: [1, 2]}");
  config.input.file = folder / "a \"b\"\n: #µ.h5";
  const Inversion inversion{.grid = {2, {3, 4, 1}, {0.1 / 3, 0.2, 1}, {-1e-7, 2}},
                            .storage = "matrix"};
  const Config again = read(resolved_config(config, inversion));
  EXPECT_EQ(again.input.file, config.input.file);
  EXPECT_EQ(again.settings.grid.spacing, inversion.grid.spacing);
  EXPECT_EQ(again.settings.grid.center, inversion.grid.center);
  EXPECT_EQ(again.settings.solver.bounds, config.settings.solver.bounds);
  EXPECT_EQ(again.limits, config.limits);
}

TEST_F(ConfigFile, DescribesASimulation) {
  const Simulation simulation = read_simulation_config(load(R"(output: s.h5
array: {elements: 8, fan: 90, slices: {count: 3, step: 2 mm}}
phantom:
  ellipsoids:
    - {center: [1 mm, 2 mm], radii: [3 mm, 4 mm], angles: 90, sound_speed: 1550}
noise: {time: 5 ns}
)"))
                                    .simulation;
  EXPECT_THAT(simulation.geometry.pairs, SizeIs(8 * 3));
  EXPECT_THAT(simulation.geometry.slice_z, ElementsAre(-0.002, 0, 0.002));
  EXPECT_EQ(simulation.phantom.kind, "none");
  EXPECT_EQ(simulation.phantom.ellipsoids.at(0).radii, (Point{0.003, 0.004, 0.004}));
  EXPECT_DOUBLE_EQ(simulation.phantom.ellipsoids.at(0).angles.z, std::numbers::pi / 2);
  EXPECT_THAT(refusal([&] {
                read_simulation_config(load("output: s.h5\narray: {shape: bowl, elements: 9}"));
              }),
              HasSubstr("array.elements: unknown key"));
}

}  // namespace
}  // namespace recon::testing
