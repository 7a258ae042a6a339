#pragma once

#include <cmath>
#include <functional>
#include <numbers>

#include "recon/calibration/pick_and_calibrate.hpp"

namespace recon::testing {

/// A Gaussian burst, whose envelope has a standard deviation of `cycles` periods.
inline double burst(double time, double frequency, double cycles = 0.7) {
  const double phase = time * frequency;
  if (std::abs(phase) > 6 * cycles) return 0;
  return std::exp(-phase * phase / (2 * cycles * cycles)) * std::sin(2 * std::numbers::pi * phase);
}

/// Float traces of value(measurement, time), which share no code with the simulator.
class FormulaSource final : public TraceSource {
 public:
  using Formula = std::function<double(Index, double)>;

  FormulaSource(Index traces, const TraceFormat& format, Formula value)
      : traces_(traces), format_(format), value_(std::move(value)) {}

  [[nodiscard]] std::string name() const override { return "formula"; }
  [[nodiscard]] TraceFormat format() const override { return format_; }
  [[nodiscard]] Index traces() const override { return traces_; }

  void read(Index first, Index count, void* samples) const override {
    auto* out = static_cast<float*>(samples);
    for (Index at = first; at < first + count; ++at) {
      for (int t = 0; t < format_.samples; ++t) {
        *out++ = float(value_(at, format_.start_time + t / format_.sampling_rate));
      }
    }
  }

 private:
  Index traces_;
  TraceFormat format_;
  Formula value_;
};

/// Replaces the scan by what `recon pick` would write.
inline CalibratedPicks pick(Scan& scan, const PickSettings& settings = {}, Device device = cpu,
                            const Observer& observer = {}) {
  CalibratedPicks found =
      pick_and_calibrate(scan, settings, {.device = to_string(device), .observer = observer});
  scan = picked_scan(scan, found);
  return found;
}

/// In water of 1500 m/s. `water` may be empty.
inline Scan formula_scan(const ScanGeometry& geometry, const TraceFormat& format,
                         const FormulaSource::Formula& object,
                         const FormulaSource::Formula& water) {
  const Index traces = geometry.positions() * geometry.per_position();
  Scan scan{.geometry = geometry, .reference_speed = 1500};
  scan.signals.object = std::make_shared<FormulaSource>(traces, format, object);
  if (water) scan.signals.water = std::make_shared<FormulaSource>(traces, format, water);
  return scan;
}

}  // namespace recon::testing
