#pragma once

#include <algorithm>
#include <chrono>
#include <numbers>
#include <string>

#include "kernels/geometry/grid.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/runtime/error.hpp"
#include "recon/geometry/ray_set.hpp"

namespace recon::benchmarks {

struct Workload {
  std::string name;
  Grid grid;
  RaySet rays;
};

inline constexpr double array_radius = 0.128;

/// Elements on the grid's inscribed circle, each sending to the opposite three quarters.
inline Workload ring(std::string name, int elements, int side) {
  const double spacing = 2 * array_radius / side;
  Workload load{std::move(name), {2, {side, side, 1}, {spacing, spacing, 1}}};
  for (int from = 0; from < elements; ++from) {
    const double angle = 2 * std::numbers::pi * from / elements;
    load.rays.points.push_back(array_radius * Point{std::cos(angle), std::sin(angle), 0});
    for (int apart = elements / 8; apart <= 7 * elements / 8; ++apart) {
      load.rays.ends.push_back({from, (from + apart) % elements});
    }
  }
  return load;
}

/// 628 emitters and 1413 receivers spiralling over the inscribed hemisphere, in several rotations,
/// with the pairs that lie more than 84° apart.
inline Workload bowl(std::string name, int rotations, Extent size) {
  constexpr int emitters = 628;
  constexpr int receivers = 1413;
  const double spacing = 2 * array_radius / size.x;
  Workload load{std::move(name),
                {3, size, {spacing, spacing, array_radius / size.z}, {0, 0, array_radius / 2}},
                {.dimensions = 3}};
  std::vector<Point>& points = load.rays.points;
  for (int rotation = 0; rotation < rotations; ++rotation) {
    const int first = int(points.size());
    for (const int count : {emitters, receivers}) {
      for (int i = 0; i < count; ++i) {
        const double z = (i + 0.5) / count;
        const double r = std::sqrt(1 - z * z);
        const double angle = i * std::numbers::pi * (3 - std::sqrt(5)) + 0.11 * rotation;
        points.push_back(array_radius * Point{r * std::cos(angle), r * std::sin(angle), z});
      }
    }
    for (int from = first; from < first + emitters; ++from) {
      for (int to = first + emitters; to < first + emitters + receivers; ++to) {
        if (dot(points[from], points[to]) < 0.1 * array_radius * array_radius) {
          load.rays.ends.push_back({from, to});
        }
      }
    }
  }
  return load;
}

/// Full size on a GPU; on a CPU, sizes whose stored matrices a laptop can hold.
inline std::vector<Workload> workloads(Device device) {
  if (device.is_cpu()) return {ring("ring", 512, 256), bowl("bowl", 1, {128, 128, 64})};
  return {ring("ring", 1024, 512), bowl("small bowl", 10, {128, 128, 64}),
          bowl("large bowl", 10, {256, 256, 128})};
}

/// A benchmark's `main`: the first argument, if any, names the device, and the second one workload.
template <class Bench>
int for_each_workload(int argc, char** argv, const Bench& bench) try {
  const Device device = choose_device(argc > 1 ? argv[1] : "auto", INFINITY);
  fmt::print("{}: {}\n", to_string(device), describe(device));
  for (const Workload& load : workloads(device)) {
    if (argc < 3 || load.name == argv[2]) bench(device, load);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

template <class Action>
double milliseconds(Device device, const Action& action) {
  synchronize(device);
  const auto start = std::chrono::steady_clock::now();
  action();
  synchronize(device);
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

/// The median of several runs, after one to warm up.
template <class Action>
double median_milliseconds(Device device, const Action& action, int runs = 7) {
  action();
  std::vector<double> times(runs);
  for (double& time : times) time = milliseconds(device, action);
  std::ranges::sort(times);
  return times[runs / 2];
}

}  // namespace recon::benchmarks
