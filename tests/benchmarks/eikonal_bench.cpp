// eikonal_bench [DEVICE]: travel-time fields of a ring of sources in a linear gradient, with their
// error against the closed form. eikonal_bench.py sets scikit-fmm beside these lines.

#include "tests/benchmarks/workloads.hpp"
#include "tests/support/linear_medium.hpp"

namespace recon::benchmarks {
namespace {

void bench(Device device, Extent size, int count) {
  const testing::LinearMedium medium{size, 0.1 / size.y};
  std::vector<Place> sources(count);
  for (int i = 0; i < count; ++i) {
    const double angle = 2 * std::numbers::pi * (i + 0.3) / count;
    const Point unit{0.5 + 0.4 * std::cos(angle), 0.45 + 0.4 * std::sin(angle),
                     0.2 + 0.01 * (i % 4)};
    sources[i] = converted<float>(unit * converted<double>(size - Extent{1, 1, 1}));
  }
  const Array<float> slowness(device, medium.slowness());
  const double time = median_milliseconds(
      device, [&] { const TimeFields fields(slowness, size, sources); }, 3);

  const int shown = count / 7;
  const Place source = sources[shown];
  const double error = medium.rms_error(TimeFields(slowness, size, sources).times(shown), source);
  fmt::print("{:4} {:4} {:4} {:7} {:9.4f} {:9.5f} {:11.8f} {:9.4f} {:9.4f} {:9.4f}\n", size.x,
             size.y, size.z, count, time / count, error, medium.gradient, source.x, source.y,
             source.z);
}

}  // namespace
}  // namespace recon::benchmarks

int main(int argc, char** argv) try {
  using namespace recon;
  const Device device = choose_device(argc > 1 ? argv[1] : "auto", INFINITY);
  fmt::print("{}: {}\n", to_string(device), describe(device));
  fmt::print("  nx   ny   nz sources  ms/field RMS/cells    gradient   source of that error\n");
  benchmarks::bench(device, {190, 190, 1}, 128);
  benchmarks::bench(device, {512, 512, 1}, device.is_cpu() ? 128 : 512);
  benchmarks::bench(device, {130, 130, 80}, device.is_cpu() ? 32 : 628);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
