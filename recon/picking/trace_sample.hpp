#pragma once

#include "recon/picking/window_picker.hpp"

namespace recon {

/// Of a pulse's power spectrum, in cycles per sample.
struct Spectrum {
  double centre = 0;
  double spread = 0;  ///< standard deviation
};

/// A few hundred whole traces from all over one position, as floats.
struct TraceSample {
  TraceFormat format;
  std::vector<float> traces;  ///< less their medians and any spikes
  std::vector<double> lengths;
  SampleLimits limits;      ///< the extremes of all, each if some trace has a flat top there
  bool had_spikes = false;  ///< beside the pulse, in many traces

  /// Leaves out traces that were not recorded, and those of elements at one place.
  TraceSample(const TraceSource& source, const ScanGeometry& geometry);

  [[nodiscard]] Index size() const { return std::ssize(lengths); }

  /// When the disturbance ends that most traces have from the emission on; −∞ without one.
  /// `speed` is 0 when unknown.
  [[nodiscard]] double end_of_crosstalk(double speed) const;

  /// The strongest band above the noise; zeros when there is none.
  [[nodiscard]] Spectrum spectrum(const PickPlan& plan) const;

  /// With each whole trace as a window.
  [[nodiscard]] AnalysedWindows analyse(PickPlan plan) const;
};

}  // namespace recon
