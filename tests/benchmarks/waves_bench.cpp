// waves_bench [DEVICE]: the rate of wave steps, the error against exact series, and on a GPU a
// whole scan. waves_bench.py sets Deepwave beside the lossless lines.

#include "recon/core/random.hpp"
#include "recon/simulation/arrays.hpp"
#include "recon/waves/propagator.hpp"
#include "tests/benchmarks/workloads.hpp"
#include "tests/recon/simulation/series_scans.hpp"

namespace recon::benchmarks {
namespace {

std::vector<float> random_values(Index count, double low, double high) {
  std::vector<float> values(count);
  Random random(1, count);
  for (float& value : values) value = float(low + (high - low) * random.uniform());
  return values;
}

/// Every cell is stepped, holds a random field and lies in a random medium.
void bench_steps(Device device, bool lossy, int dimensions, int side, int shots, int steps) {
  constexpr double spacing = 2e-4;
  const Pulse pulse = Pulse::gaussian(1e6, 0.6);
  const Extent size{side, side, dimensions == 3 ? side : 1};
  const WaveGrid grid{{dimensions, size, {spacing, spacing, spacing}},
                      Stencil::fit(pulse, spacing / 1480)};
  const Index cells = volume(size);
  const Medium medium{.block = {{}, size},
                      .sound_speed = random_values(cells, 1480, 1530),
                      .attenuation = random_values(lossy ? cells : 0, 0, 1),
                      .density = random_values(lossy ? cells : 0, 950, 1050)};
  const Propagator propagator(device, grid, medium, pulse);
  const std::vector<float> one_shot = random_values(cells, -0.5, 0.5);
  std::vector<Wavefield> batches;
  for (int left = shots; left > 0; left -= batches.back().shots) {
    const std::vector<waves::Origin> everywhere(std::min(left, propagator.best_batch()),
                                                {{}, 2.0F * float(side)});
    Wavefield& field = batches.emplace_back(propagator.start(everywhere));
    std::vector<float> start(field.now.size());
    for (int shot = 0; shot < field.shots; ++shot)
      std::ranges::copy(one_shot, &start[grid.lattice().index(shot, {})]);
    field.now.upload(start);
    field.previous.upload(start);
  }
  const auto step_all = [&] {
    for (Wavefield& field : batches) {
      for (int step = 0; step < steps; ++step) propagator.step(field);
    }
  };
  const double milliseconds = median_milliseconds(device, step_all, 3);
  fmt::print("{:9} {:4} {:5} {:5} {:5} {:10.2f}\n", lossy ? "absorbing" : "lossless", dimensions,
             side, shots, steps, 1e-6 * double(cells) * shots * steps / milliseconds);
}

/// Of the scattered field, for a scatterer amid a ring; both have radii in m.
void bench_series(Device device, int dimensions, double radius, double ring) {
  using namespace testing;
  const std::pair<const char*, Fluid> cases[] = {
      {"speed", {1560}},          {"density", {1500, 0, 1100}},
      {"absorption", {1500, 1}},  {"tumour", {1565, 1.3, 1060, 1.3}},
      {"fat", {1460, 0.45, 930}}, {"bone", {2800, 5, 1850}},
      {"air", {343, 0, 1.2}},     {"steel", {5900, 0, 7800}}};
  fmt::print("{}D, {:g} mm in {:g} mm:", dimensions, 2e3 * radius, 2e3 * ring);
  for (const auto& [name, fluid] : cases) {
    Simulation simulation = quiet_scan(half_circle(dimensions, ring), {ball({}, radius, fluid)});
    simulation.waves = {.dimensions = dimensions, .attenuation_power = fluid.power};
    const Scan scan = simulate(simulation, {to_string(device)});
    fmt::print(" {} {:.2f}%", name, 100 * series_error(scan, {dimensions, radius, fluid, {}}));
  }
  fmt::print("\n");
}

void bench_scan(Device device) {
  const Simulation simulation{
      .geometry = ring_array(128, 0.075),
      .phantom = {.kind = "anatomical_breast", .radius = 0.05},
      .frequency = 1e6,
      .scanner = Scanner{.sampling_rate = 5e6, .samples = 600},
      .waves = WaveSettings{.element_width = 1e-3, .attenuation_power = 1.3}};
  const double milliseconds = median_milliseconds(
      device, [&] { simulate(simulation, {to_string(device)}); }, 3);
  fmt::print("128 shots of a breast and 128 of water, 150 mm, 1 MHz, 120 µs: {:.2f} s\n",
             milliseconds / 1000);
}

}  // namespace
}  // namespace recon::benchmarks

int main(int argc, char** argv) try {
  using namespace recon;
  const Device device = choose_device(argc > 1 ? argv[1] : "auto", INFINITY);
  fmt::print("{}: {}\n", to_string(device), describe(device));
  fmt::print("medium    axes  side shots steps G updates/s\n");
  for (const bool lossy : {false, true}) {
    benchmarks::bench_steps(device, lossy, 2, 512, device.is_cpu() ? 4 : 128, 400);
    benchmarks::bench_steps(device, lossy, 3, 256, 1, device.is_cpu() ? 8 : 400);
  }
  benchmarks::bench_series(device, 2, 0.006, 0.02);
  if (!device.is_cuda()) return 0;
  benchmarks::bench_series(device, 2, 0.045, 0.075);
  benchmarks::bench_series(device, 3, 0.006, 0.02);
  benchmarks::bench_scan(device);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
