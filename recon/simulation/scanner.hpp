#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "recon/scan/scan.hpp"

namespace recon {

/// What is wrong with a simulated scanner. It is the same in both shots.
struct ScannerFaults {
  // Numbers of elements. Where emitters and receivers differ, they are of receivers.
  std::vector<int> dead;
  std::vector<int> reversed;
  std::vector<int> noisy;    ///< ten times the noise
  std::vector<int> clipped;  ///< at a tenth of the amplitude

  // Standard deviations between elements.
  double gain = 0;          ///< of the logarithm
  double delay = 0;         ///< s, drawn apart for sending and receiving
  double displacement = 0;  ///< m, of the distance from the stated position
  double offset = 0;        ///< counts

  double crosstalk = 0;  ///< counts, RMS, for the first four periods
};

/// A scanner that records counts.
struct Scanner {
  std::optional<double> sampling_rate;  ///< Hz; unset: four samples a period
  std::optional<int> samples;           ///< unset: enough for the longest ray
  double bandwidth = 0.6;               ///< at half amplitude, relative to the frequency
  double noise = 10;                    ///< counts, RMS; across the array a pulse has 3000
  bool water_shot = true;
  std::optional<double> temperature;  ///< °C; these two set the water's speed
  std::optional<double> water_shot_temperature;
  ScannerFaults faults;
  SampleType type = SampleType::int16;  ///< float32 is neither rounded nor limited
};

/// The array as it was built, rather than as it was drawn.
ScanGeometry displaced(ScanGeometry geometry, double displacement, std::uint64_t seed);

/// The peak, in counts, of a pulse that crossed the array in water.
inline constexpr double nominal_counts = 3000;

struct Channel {
  double gain = 1;
  double delay = 0;  ///< s
  float offset = 0;  ///< counts, as are the next two
  float noise = 0;
  float limit = INT16_MAX;
};

struct Channels {
  std::vector<Channel> emitters;
  std::vector<Channel> receivers;

  [[nodiscard]] double delay(Pair pair) const {
    return emitters[pair.emitter].delay + receivers[pair.receiver].delay;
  }
};

Channels build_channels(const Scanner& scanner, const ScanGeometry& geometry, std::uint64_t seed);

/// The rate and length of traces whose last pulse starts at `latest` and lasts `duration`, in s.
/// InputError when the rate is too low for the pulse.
TraceFormat choose_format(const Scanner& scanner, double frequency, double latest, double duration);

/// m: the distance of the farthest pair.
double longest_pair(const ScanGeometry& geometry);

/// What reaches the receivers, in counts and with the channels' delays, before all other faults.
struct Recording {
  /// Adds measurement `at`, times a gain, to a trace. Several threads may call it at once.
  using Arrivals = std::function<void(Index at, double gain, std::span<float> trace)>;

  TraceFormat format;
  double frequency = 0;  ///< Hz
  Arrivals object;
  Arrivals water;  ///< of the first position only
};

/// Signals that are computed as they are read, with gains, noise, offsets, crosstalk and clipping.
Signals digitise(const Scanner& scanner, const ScanGeometry& geometry, const Channels& channels,
                 Recording recording, std::uint64_t seed);

}  // namespace recon
