#pragma once

#include <functional>

#include "recon/waves/time_axis.hpp"
#include "recon/waves/transducers.hpp"

namespace recon {

/// Each emitter sends the pulse in a shot of its own, and every receiver listens from time zero on.
struct Acquisition {
  std::vector<Element> emitters;
  std::vector<Element> receivers;
  int samples = 0;
  double sampling_rate = 0;   ///< Hz
  std::vector<float> delays;  ///< s, that the channels add, as [emitter][receiver]; may be empty
};

/// Is told the share of the work that is done. Throwing from it cancels.
using Progress = std::function<void(double fraction)>;

/// Is given an emitter's number and its traces, as [receiver][sample].
using GatherSink = std::function<void(Index emitter, std::span<const float> gather)>;

/// Runs the shots in batches of at most `memory` bytes; InputError when not even one fits. In the
/// surroundings alone, a point's trace is the pulse convolved with Green's function: 1/(4πr) in 3D.
void record_gathers(const Propagator& propagator, const Pulse& pulse,
                    const Acquisition& acquisition, double memory, const GatherSink& sink,
                    const Progress& progress);

/// The pressure of one shot in a block of cells, at true times in s, as [time][cell].
std::vector<float> record_snapshots(const Propagator& propagator, const Pulse& pulse,
                                    const Element& emitter, std::span<const double> times,
                                    const waves::Block& block, const Progress& progress);

}  // namespace recon
