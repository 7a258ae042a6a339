#pragma once

#include <functional>
#include <numbers>
#include <random>

#include "recon/pipeline.hpp"
#include "recon/scan/resample.hpp"
#include "recon/simulation/arrays.hpp"
#include "tests/support/signals.hpp"

namespace recon::testing {

/// Each disc lies inside the one before it.
struct NestedDisc {
  Point centre;
  double radius;
  double speed;
  double attenuation = 0;
};

inline ScanGeometry fan_ring(int elements, double radius, double degrees) {
  ScanGeometry ring = ring_array(elements, radius);
  ring.pairs = facing_pairs(ring, degrees * std::numbers::pi / 180);
  return ring;
}

/// A scan of exact straight rays through discs in water, which shares no code with the simulator.
struct Trial {
  ScanGeometry geometry;
  std::vector<NestedDisc> discs;
  double noise = 20e-9;
  std::function<double(Pair)> late = [](Pair) { return 0; };

  /// In s against water, and in dB/MHz.
  [[nodiscard]] std::array<double, 2> integrals(Index at) const {
    const Pair pair = geometry.pair(at);
    const double length = geometry.length(pair);
    const Point from = geometry.emitters[pair.emitter];
    const Point way = 1 / length * (geometry.receivers[pair.receiver] - from);
    std::array<double, 2> sums{};
    NestedDisc around{{}, 0, 1500};
    for (const NestedDisc& disc : discs) {
      const double along = dot(disc.centre - from, way);
      const double half = std::sqrt(std::max(0.0, disc.radius * disc.radius + along * along -
                                                      dot(disc.centre - from, disc.centre - from)));
      const double chord =
          std::clamp(along + half, 0.0, length) - std::clamp(along - half, 0.0, length);
      sums[0] += chord * (1 / disc.speed - 1 / around.speed);
      sums[1] += chord * 100 * (disc.attenuation - around.attenuation);
      around = disc;
    }
    return sums;
  }

  /// The yardstick: bare delays, with the water's speed.
  [[nodiscard]] Scan told() const {
    Scan scan{.geometry = geometry, .reference_speed = 1500};
    std::mt19937 random(1);
    for (Index at = 0; at < geometry.per_position(); ++at)
      scan.readings.delay.push_back(
          float(integrals(at)[0] + noise * std::normal_distribution()(random)));
    return scan;
  }

  [[nodiscard]] Scan times() const {
    Scan scan = told();
    scan.readings.tof.swap(scan.readings.delay);
    for (Index at = 0; float& time : scan.readings.tof)
      time += float(geometry.length(at) / 1500 + late(geometry.pair(at))), ++at;
    return scan;
  }

  /// Pulses that are centred 4 µs after their time, and lose amplitude but keep their shape.
  [[nodiscard]] Scan traces(bool water_shot, double frequency = 1e6) const {
    const std::vector<float> tof = times().readings.tof;
    std::vector<double> gains(tof.size());
    for (Index at = 0; double& gain : gains)
      gain = std::pow(10, -integrals(at++)[1] * frequency / 2e7);
    const auto object = [=](Index at, double time) {
      return gains[at] * burst(time - 4e-6 - tof[at], frequency);
    };
    const auto water = [frequency, array = geometry](Index at, double time) {
      return burst(time - 4e-6 - array.length(at) / 1500, frequency);
    };
    const TraceFormat format{int((std::ranges::max(tof) + 12e-6) * 4 * frequency), 4 * frequency};
    return formula_scan(geometry, format, object,
                        water_shot ? FormulaSource::Formula(water) : nullptr);
  }

  /// RMS, within `radius` of `centre`.
  [[nodiscard]] double error(const Maps& maps, Point centre, double radius) const {
    Axes axes{2, {{{}, {}, {0}}}};
    for (int i = -20; i <= 20; ++i)
      axes.centres[0].push_back(centre.x + radius * i / 20),
          axes.centres[1].push_back(centre.y + radius * i / 20);
    double squares = 0;
    int count = 0;
    for (int at = 0; const float speed : resample(maps["sound_speed"], maps.axes, axes)) {
      const Point point{axes.centres[0][at % 41], axes.centres[1][at++ / 41]};
      double truth = 1500;
      for (const NestedDisc& disc : discs)
        truth = norm(point - disc.centre) < disc.radius ? disc.speed : truth;
      if (norm(point - centre) < radius) squares += std::pow(speed - truth, 2), ++count;
    }
    return std::sqrt(squares / count);
  }
};

inline Result solved(const Scan& scan, Settings settings = {}, const Observer& observer = {}) {
  if (settings.device == "auto") settings.device = "cpu";
  Stopwatch stopwatch;
  return reconstruct(scan, settings, {}, stopwatch, observer);
}

}  // namespace recon::testing
