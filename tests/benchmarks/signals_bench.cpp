// signals_bench SCAN FOLDER: times picking on every device beside HDF5 alone reading the file.
// It leaves one batch of windows and their delays in FOLDER, for the peers in signals_bench.py.

#include <omp.h>

#include <fstream>

#include "io/files/scan_file.hpp"
#include "io/hdf5/hdf5.hpp"
#include "recon/calibration/pick_and_calibrate.hpp"
#include "recon/core/statistics.hpp"
#include "recon/picking/pick_traces.hpp"

namespace recon {
namespace {

double median_seconds(int runs, const std::function<void()>& action) {
  std::vector<double> times;
  for (int run = 0; run < runs; ++run) {
    const double start = omp_get_wtime();
    action();
    times.push_back(omp_get_wtime() - start);
  }
  return median(times);
}

void read_frames(const std::string& path) {
  const hdf5::File file = hdf5::File::open(path);
  for (const char* name : {"/signals", "/reference/signals"}) {
    const hdf5::Dataset dataset = file.dataset(name);
    const hdf5::Shape shape = dataset.shape();
    std::vector<std::int16_t> frame(shape[1] * shape[2]);
    for (Index emitter = 0; emitter < shape[0]; ++emitter) {
      dataset.read(std::span(frame), {{emitter, 0, 0}, {1, shape[1], shape[2]}});
    }
  }
}

template <class T>
void dump(const std::filesystem::path& path, const std::vector<T>& values) {
  std::ofstream(path).write(reinterpret_cast<const char*>(values.data()),
                            Index(values.size() * sizeof(T)));
}

void time_stages(const Scan& scan, const PickPlan& plan, Device device) {
  std::vector<TracePick> picks(scan.signals.object->traces());
  const double stream = median_seconds(3, [&] { pick_traces(scan, plan, device, 0, picks); });
  const double interpret = median_seconds(3, [&] { interpret_picks(scan, plan, picks); });
  fmt::print("frames_to_picks_{0}_s {1:.3f}\nwhole_scan_steps_{0}_s {2:.3f}\n", to_string(device),
             stream, interpret);
}

/// With the windows already on the device, and on one thread of the CPU.
void time_device_part(const PickPlan& plan, Device device, const std::array<HostWindows, 2>& shots,
                      Index pairs) {
  const WindowPicker picker(device, plan);
  const Index piece = device.is_cpu() ? 64 : pairs;
  std::vector<std::array<Windows, 2>> pieces;
  for (Index first = 0; first < pairs; first += piece) {
    const Index count = std::min(piece, pairs - first);
    pieces.push_back(
        {shots[0].upload(device, first, count), shots[1].upload(device, first, count)});
  }
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const double seconds = median_seconds(9, [&] {
    for (const auto& [object, water] : pieces) std::ignore = picker.pick(object, &water);
    synchronize(device);
  });
  omp_set_num_threads(threads);
  fmt::print("pair_{}_ns {:.1f}\n", to_string(device), 1e9 * seconds / double(pairs));
}

void run(const std::string& path, const std::filesystem::path& folder) {
  fmt::print("hdf5_read_s {:.3f}\n", median_seconds(3, [&] { read_frames(path); }));
  const Scan scan = read_scan(path);
  PickPlan plan;
  fmt::print("survey_s {:.3f}\n", median_seconds(3, [&] { plan = plan_picking(scan, {}); }));

  Batch batch;
  const Index middle = scan.geometry.per_position() / 2;
  const Index pairs = std::min<Index>(middle, (3 << 20) / plan.columns);  // as pick_traces takes
  for (Index row = 0; row < pairs; ++row) {
    batch.pairs.push_back(middle + row);
    batch.traces.push_back({middle + row, row});
  }
  std::array<HostWindows, 2> shots;
  shots[0].cut(*scan.signals.object, scan.geometry, plan, batch);
  shots[1].cut(*scan.signals.water, scan.geometry, plan, batch);
  std::vector<Device> all = devices(Backend::cuda);
  all.push_back(cpu);
  for (const Device device : all) {
    time_device_part(plan, device, shots, pairs);
    time_stages(scan, plan, device);
  }

  const Windows object = shots[0].upload(all.front(), 0, pairs);
  const Windows water = shots[1].upload(all.front(), 0, pairs);
  std::vector<float> delays;
  for (const TracePick& pick : WindowPicker(all.front(), plan).pick(object, &water).to_host()) {
    delays.push_back(float(pick.delay * plan.rate));
  }
  dump(folder / "object.i16", object.samples.to_host());
  dump(folder / "water.i16", water.samples.to_host());
  dump(folder / "delays.f32", delays);
  fmt::print("columns {}\nwidth {}\nlow {:.5f}\nhigh {:.5f}\nspread {:.5f}\n", plan.columns,
             plan.width, plan.band.low, plan.band.high, plan.spread / plan.rate);
}

}  // namespace
}  // namespace recon

int main(int argc, char** argv) try {
  if (argc != 3) throw recon::InputError("usage: signals_bench SCAN FOLDER");
  recon::run(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
