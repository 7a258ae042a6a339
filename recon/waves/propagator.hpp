#pragma once

#include <array>
#include <span>

#include "kernels/runtime/array.hpp"
#include "recon/waves/coefficients.hpp"

namespace recon {

/// The whole state of a batch of shots between two steps.
struct Wavefield {
  int shots = 0;
  int steps = 0;  ///< taken so far
  Array<float> now;
  Array<float> previous;
  Array<float> relaxation;
  std::array<Array<float>, 3> edge;
  Array<waves::Origin> origins;
};

/// Steps (1/c²)·∂²p/∂t² − ρ·∇·(∇p/ρ) = source through one medium, with absorption and an edge that
/// does not echo. Its time is the leapfrog's; TimeAxis converts to and from true time.
class Propagator {
 public:
  Propagator(Device device, const WaveGrid& grid, Medium medium, const Pulse& pulse);

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] const WaveGrid& grid() const { return grid_; }
  /// s
  [[nodiscard]] double time_step() const { return coefficients_.time_step; }

  /// Of one shot's Wavefield.
  [[nodiscard]] double bytes_per_shot() const;

  /// The number of shots that step fastest together.
  [[nodiscard]] int best_batch() const;

  /// Shots at rest. Each is computed only as far from its origin as a wave can have come.
  [[nodiscard]] Wavefield start(std::span<const waves::Origin> origins) const;

  void step(Wavefield& field) const;

  /// The pressure in a cell, over the field there.
  [[nodiscard]] float pressure_scale(Extent cell) const;

  /// What a step adds to a cell's field for a point source of unit strength in it.
  [[nodiscard]] float source_scale(Extent cell) const;

 private:
  [[nodiscard]] Index relaxation_values() const;
  [[nodiscard]] Index edge_values(int axis) const;

  Device device_;
  WaveGrid grid_;
  waves::Block block_;
  Coefficients coefficients_;
  Array<float> courant2_;
  Array<float> potential_;
  Array<float> loss_;
  Array<waves::EdgeProfile> profile_;
};

}  // namespace recon
