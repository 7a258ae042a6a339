#pragma once

#include <numbers>
#include <random>

#include "recon/traveltime/measurements.hpp"

namespace recon::testing {

/// A slow disc with a fast one inside it, in water, with sizes relative to a ring of radius 1.
struct Discs {
  double radius = 0.1;
  double water = 1500;

  [[nodiscard]] double speed(Point at) const {
    if (norm(at - radius * inner_center) < radius * inner) return 1.04 * water;
    return norm(at) < radius * outer ? 0.98 * water : water;
  }

  [[nodiscard]] double delay(Point from, Point to) const {
    return chord(from, to, {}, outer) * (1 / 0.98 - 1) / water +
           chord(from, to, inner_center, inner) * (1 / 1.04 - 1 / 0.98) / water;
  }

  /// Every pair of a ring's elements, once. `noise` is relative to the time across the radius.
  [[nodiscard]] Measurements scan(int elements, double noise, unsigned seed = 1) const {
    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    Measurements scan{.reference_speed = water};
    for (int to = 0; to < elements; ++to) {
      const double angle = 2 * std::numbers::pi * (to + 0.3) / elements;
      scan.rays.points.push_back(radius * Point{std::cos(angle), std::sin(angle), 0});
      for (int from = 0; from < to; ++from) {
        scan.rays.ends.push_back({from, to});
        scan.delay.push_back(float(delay(scan.rays.points[from], scan.rays.points[to]) +
                                   noise * radius / water * normal(random)));
      }
    }
    return scan;
  }

  [[nodiscard]] double chord(Point from, Point to, Point center, double size) const {
    const Point along = (1 / norm(to - from)) * (to - from);
    const Point off = radius * center - from;
    const double miss_squared = dot(off, off) - std::pow(dot(off, along), 2);
    return 2 * std::sqrt(std::max(0.0, std::pow(radius * size, 2) - miss_squared));
  }

 private:
  static constexpr double outer = 0.6;
  static constexpr double inner = 0.25;
  static constexpr Point inner_center{0.2, -0.1, 0};
};

}  // namespace recon::testing
