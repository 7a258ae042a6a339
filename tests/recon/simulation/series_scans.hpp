#pragma once

// Scans of one cylinder or sphere on defaults, and their errors against the exact series.

#include "recon/simulation/simulate.hpp"
#include "tests/recon/waves/exact_series.hpp"

namespace recon::testing {

using Trace = std::vector<double>;

inline Trace trace_of(const TraceSource& source, Index at) {
  const auto read = [&]<class T>(T) {
    std::vector<T> counts(source.format().samples);
    source.read(at, 1, counts.data());
    return Trace(counts.begin(), counts.end());
  };
  return source.format().type == SampleType::int16 ? read(std::int16_t{}) : read(float{});
}

inline Trace scattered_in(const Scan& scan, Index at) {
  Trace trace = trace_of(*scan.signals.object, at);
  std::ranges::transform(trace, trace_of(*scan.signals.water, at % scan.geometry.per_position()),
                         trace.begin(), std::minus{});
  return trace;
}

inline Ellipsoid ball(Point center, double radius, const Fluid& fluid) {
  return {center, {radius, radius, radius}, {}, fluid.speed, fluid.attenuation, -1, fluid.density};
}

inline Simulation quiet_scan(ScanGeometry geometry, std::vector<Ellipsoid> bodies) {
  return {.geometry = std::move(geometry),
          .phantom = {.kind = "none", .ellipsoids = std::move(bodies), .spacing = 1e-3},
          .frequency = 1e6,
          .scanner = Scanner{.noise = 0, .type = SampleType::float32},
          .waves = WaveSettings{}};
}

/// One emitter, and twelve receivers from beside it to opposite it on a tilted circle.
inline ScanGeometry half_circle(int dimensions, double radius) {
  const auto at = [&](double angle) {
    return Pose::turn(0, dimensions == 3 ? 0.6 : 0)(Pose::turn(2, 0.1 + angle)({radius}));
  };
  ScanGeometry geometry{dimensions, {at(0)}};
  for (int i = 1; i <= 12; ++i) geometry.receivers.push_back(at(std::numbers::pi * i / 12));
  return geometry;
}

/// Object minus water in a position of half_circle, against the series. The manual gives
/// the scale: 3000 counts over the magnitude of Green's function for the farthest pair.
inline double series_error(const Scan& scan, const Scatterer& scatterer, Index position = 0,
                           Point center = {}) {
  const ScanGeometry& geometry = scan.geometry;
  const Pose pose = geometry.poses.empty() ? Pose{} : geometry.poses[position];
  const TraceFormat format = scan.signals.object->format();
  const double counts =
      3000 / std::abs(green(scatterer.dimensions, 2 * std::numbers::pi * 1e6 / 1500,
                            geometry.length(Index{11})));
  Misfit misfit;
  for (Index i = 0; i < 12; ++i) {
    misfit.add(scattered_in(scan, 12 * position + i),
               GaussianSource().trace(format.samples, format.sampling_rate, [&](double hertz) {
                 return counts * scatterer.scattered(hertz, pose(geometry.emitters[0]) - center,
                                                     pose(geometry.receivers[i]) - center);
               }));
  }
  return misfit.relative();
}

}  // namespace recon::testing
