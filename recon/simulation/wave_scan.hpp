#pragma once

#include "recon/core/context.hpp"
#include "recon/simulation/simulation.hpp"
#include "recon/simulation/wave_frame.hpp"
#include "recon/waves/band_limit.hpp"
#include "recon/waves/gathers.hpp"

namespace recon {

/// A scan by the wave equation: one grid for all positions, and the shots on it. It keeps
/// references to its arguments.
class WaveScan {
 public:
  /// `built` has the elements where they really are. InputError when the job cannot fit.
  WaveScan(const Simulation& simulation, const Scanner& scanner, const Phantom& phantom,
           double water_speed, const ScanGeometry& built, const Channels& channels,
           const Context& context);

  /// Runs every shot. All ranks must call it.
  [[nodiscard]] Recording record() const;

  /// Unset unless the settings ask for them, and on all but the root rank.
  [[nodiscard]] std::optional<Snapshots> snapshots() const;

 private:
  /// The elements of one position, in the frame's coordinates.
  struct Position {
    std::vector<Element> emitters;
    std::vector<Element> receivers;
  };

  void place_elements(const ScanGeometry& built);
  void choose_length();
  void plan_grid();
  void choose_device();

  [[nodiscard]] Propagator through_phantom(Index position) const;

  /// Traces in counts, as [measurement][sample], of the phantom or of the first position in water.
  [[nodiscard]] std::vector<float> record_shots(bool in_water) const;
  /// Fills in the traces of some emitters in one position.
  void record_position(const Propagator& propagator, Index position,
                       std::span<const Index> emitters, const Noise& noise, std::span<float> traces,
                       const Progress& progress) const;

  const Simulation& simulation_;
  const WaveSettings settings_;
  const Scanner& scanner_;
  const Phantom& phantom_;
  const Channels& channels_;
  const Context context_;
  const Layout nominal_;
  const Material water_;
  const Pulse pulse_;
  const double frequency_;  ///< Hz, at which the phantom has its stated values
  const WaveFrame frame_;
  const std::vector<std::vector<Index>> by_emitter_;  ///< the measurements of one position
  std::vector<Position> positions_;
  TraceFormat format_;
  double counts_ = 0;  ///< for a unit of pressure
  WaveGrid grid_;
  Box bounds_;  ///< of the phantom, in the frame's coordinates
  Device device_;
  double memory_ = 0;  ///< bytes, for a batch of shots
};

}  // namespace recon
