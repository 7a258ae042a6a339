#pragma once

#include <cmath>
#include <cstdint>

namespace recon {

enum class Picker { combined, correlation, envelope, aic, stereo, first_break };

/// Where a window lies in its trace.
struct Gate {
  int start = 0;  ///< the trace's sample at column 0; may be negative
  int first = 0;  ///< the columns that were recorded and are free of crosstalk
  int last = 0;
};

/// The ADC's clipping levels; NaN where no clipping was seen.
struct SampleLimits {
  float low = NAN;
  float high = NAN;
};

/// The first pulse in one window. Times are in columns.
struct Arrival {
  bool found = false;  ///< a whole pulse, well above the noise
  bool heard = false;  ///< a pulse, though perhaps cut off
  int peak = 0;
  float onset = 0;      ///< where it leaves the noise
  float clarity = 0;    ///< for a first break: the height of the pulse over the noise before it
  float rise = 0;       ///< where its envelope rises through half maximum
  float power = 0;      ///< the squared envelope at the peak
  float noise = 0;      ///< the mean squared envelope of the window's quietest quarter
  float energy = 0;     ///< with its coda, less the noise
  float frequency = 0;  ///< the spectrum's centroid, in radians per sample
};

enum PickFlag : std::uint8_t {
  pick_tried = 1,
  pick_heard = 2,  ///< in the object's trace and in the water shot's, if any
  pick_clipped = 4,
  pick_inverted = 8,         ///< against the water trace, or without one the model pulse
  pick_water_inverted = 16,  ///< the water trace against the model pulse
  pick_ambiguous = 32,       ///< noise may have moved it by whole periods
};

/// The floor of a pick's phase variance in rad²: a model error of 1/44 period, for ray theory.
inline constexpr float least_phase_variance = 0.02F;

/// All that is kept of one pair's traces. Without a water shot, delays and losses are absolute:
/// they count from the emission, and from an energy of 1.
struct TracePick {
  float delay = NAN;           ///< s, if the pulse has the reference's polarity
  float inverted_delay = NAN;  ///< s, if it has the other
  float sigma = NAN;           ///< s
  float onset = NAN;           ///< s, in the object's trace
  float water_time = NAN;      ///< s, of the water pulse's rise
  float loss = NAN;            ///< dB
  float frequency = NAN;       ///< Hz, of the object's pulse
  float water_frequency = NAN;
  float noise = NAN;      ///< as in Arrival
  float noise_ratio = 0;  ///< to the peak power, summed over the two pulses
  std::uint8_t flags = 0;

  /// Whether only the water shot has a pulse.
  [[nodiscard]] bool is_lost() const { return std::isnan(delay) && !std::isnan(water_time); }
};

}  // namespace recon
