// Times everything in the main job but the solve, on a large bowl scan and a large stack, beside
// the floor: plain reading and writing of as many bytes.

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <numbers>

#include "io/files/result_file.hpp"
#include "io/files/scan_file.hpp"
#include "io/report/summary.hpp"
#include "recon/simulation/arrays.hpp"
#include "recon/simulation/simulate.hpp"

namespace recon {
namespace {

namespace fs = std::filesystem;

/// Arrays of the sizes that a solve would return.
Result unsolved(Problem problem) {
  Result result{std::move(problem)};
  const Measurements& measurements = result.problem.measurements;
  const std::vector<float> map(result.problem.grid.voxels() * measurements.slices, 1500);
  result.maps = {result.problem.layout.axes(result.problem.grid), {sound_speed_field(1500, map)}};
  result.inversion = {.coverage = map, .residual = measurements.delay};
  result.inversion.slices.resize(measurements.slices);
  return result;
}

void time_plain_files(const fs::path& folder) {
  std::vector<char> bytes(
      std::max(fs::file_size(folder / "scan.h5"), fs::file_size(folder / "result.h5")));
  Stopwatch stopwatch;
  std::ifstream(folder / "scan.h5").read(bytes.data(), std::ssize(bytes));
  stopwatch.lap("plain read");
  std::ofstream(folder / "plain").write(bytes.data(), Index(fs::file_size(folder / "result.h5")));
  stopwatch.lap("plain write");
  fmt::print("{}\n", summarize(stopwatch));
}

void run(const ScanGeometry& geometry, const GridSettings& grid) {
  const fs::path folder = fs::temp_directory_path() / fmt::format("recon-bench-{}", getpid());
  Stopwatch simulation;
  Scan scan = simulate({.geometry = geometry, .noise = {.time = 20e-9}});
  simulation.lap("simulate");
  scan.readings.loss.clear();
  if (!geometry.slice_z.empty()) scan.truth.reset();
  write_scan(OutputFile(folder / "scan.h5"), scan);
  scan = {};

  Stopwatch before;
  scan = read_scan(folder / "scan.h5");
  before.lap("read");
  Problem problem = prepare(scan, {.grid = grid});
  before.lap("prepare");
  Result result = unsolved(std::move(problem));
  Stopwatch after;
  if (const auto& truth = result.problem.truth) result.metrics = compare(*truth, result.maps);
  after.lap("metrics");
  write_result(OutputFile(folder / "result.h5"), result, "");
  after.lap("write");
  fmt::print("{}{}{}{}", summarize(result.problem), summarize(simulation), summarize(before),
             summarize(after));
  time_plain_files(folder);
  fs::remove_all(folder);
}

}  // namespace
}  // namespace recon

int main() try {
  using namespace recon;
  ScanGeometry bowl = bowl_array(628, 1413, 0.13);
  bowl.pairs = facing_pairs(bowl, 1.06 * std::numbers::pi);
  bowl.poses = screw_poses(5, 0.11, 0.003);
  run(bowl, {Point{2e-3, 2e-3, 2e-3}, Extent{128, 128, 96}});

  ScanGeometry stack = ring_array(1024, 0.11);
  for (int slice = 0; slice < 50; ++slice) stack.slice_z.push_back(2.5e-3 * slice);
  run(stack, {.size = Extent{512, 512, 1}});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
