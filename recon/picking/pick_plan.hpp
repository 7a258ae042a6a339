#pragma once

#include <vector>

#include "recon/picking/pick_settings.hpp"
#include "recon/scan/scan.hpp"

namespace recon {

/// In cycles per sample.
struct Band {
  double low = 0;
  double high = 0.5;
};

/// A typical pulse through water, after filtering, and padded for the kernels.
struct ModelPulse {
  std::vector<float> re;
  std::vector<float> im;
  Arrival arrival;
  bool is_clipped = false;
  bool rings = false;  ///< it fades far more slowly than it rises
};

/// All that picking one gather needs to know of the others.
struct PickPlan {
  PickSettings settings;
  double rate = 0;           ///< Hz
  std::vector<double> code;  ///< to correlate with; may be empty
  SampleLimits limits;
  bool has_spikes = false;
  Band band;
  int width = 0;  ///< of the pulse's envelope at half height, in samples
  ModelPulse model;
  double frequency = 0;  ///< Hz, the centroid of the model's power spectrum
  double spread = 0;     ///< Hz, its standard deviation

  // A pulse through water rises near time_zero + length / speed.
  double time_zero = 0;
  double speed = 0;
  double blank = -HUGE_VAL;  ///< s, when the crosstalk ends
  int columns = 0;           ///< of a window
  int lead = 0;              ///< columns before that rise
  int max_delay = 0;         ///< samples

  /// The window for a ray of this length.
  [[nodiscard]] Gate gate(const TraceFormat& format, double length) const;

  /// For delays four times as large, in traces of this many samples and without regard to frames.
  [[nodiscard]] PickPlan widened(int samples) const;
};

/// Looks at a few hundred traces, always the same, to learn the pulse, when it comes and how far
/// the object moves it. InputError when the signals do not fit the geometry or hold no pulse.
PickPlan plan_picking(const Scan& scan, const PickSettings& settings);

}  // namespace recon
