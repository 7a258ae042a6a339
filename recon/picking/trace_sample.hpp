#pragma once

#include "recon/picking/window_picker.hpp"

namespace recon {

/// A few hundred whole traces from all over one position, as floats.
class TraceSample {
 public:
  /// Leaves out traces that were not recorded, and those of elements at one place.
  TraceSample(const TraceSource& source, const ScanGeometry& geometry);

  [[nodiscard]] Index size() const { return std::ssize(lengths_); }
  [[nodiscard]] const TraceFormat& format() const { return format_; }
  [[nodiscard]] const std::vector<double>& lengths() const { return lengths_; }

  /// The highest and the lowest value of all, each if some trace has a flat top there.
  [[nodiscard]] SampleLimits limits() const { return limits_; }

  /// Whether many traces had a spike beside their pulse. The sample is rid of them.
  [[nodiscard]] bool had_spikes() const { return had_spikes_; }

  /// When the disturbance ends that most traces have from the emission on; −∞ without one.
  /// `speed` is 0 when unknown.
  [[nodiscard]] double end_of_crosstalk(double speed) const;

  /// The traces without their crosstalk, and compressed if the plan has a code.
  [[nodiscard]] std::vector<float> cleaned(const PickPlan& plan) const;

  /// With each whole trace as a window.
  [[nodiscard]] AnalysedWindows analyse(PickPlan plan) const;

 private:
  /// Runs of traces, which end early at multiples of `span`.
  void add_runs(const TraceSource& source, const ScanGeometry& geometry,
                std::span<const Index> firsts, Index span);
  void look_for_limits(std::span<const float> trace);
  void add(std::span<float> trace, double length);
  void remove_spikes();

  TraceFormat format_;
  std::vector<float> traces_;  ///< less their medians
  std::vector<double> lengths_;
  SampleLimits range_{INFINITY, -INFINITY};
  SampleLimits limits_;
  bool had_spikes_ = false;
};

}  // namespace recon
