#pragma once

#include "recon/waves/propagator.hpp"

namespace recon {

/// An element that sends in one shot of a batch. A shot may have any number of them.
struct Source {
  int shot;
  Element element;
};

/// Adds signals to a batch of shots.
class Sources {
 public:
  Sources(const Propagator& propagator, std::span<const Source> sources);

  /// For Propagator::start.
  [[nodiscard]] const std::vector<waves::Origin>& origins() const { return origins_; }

  /// Completes a step. `signals`, on the device, holds each source's strength before that step.
  void inject(const float* signals, Wavefield& field) const;

 private:
  std::vector<waves::Origin> origins_;
  Array<Index> cells_;
  Array<int> starts_;
  Array<int> sources_;
  Array<float> weights_;
};

/// Elements that listen to every shot.
class Receivers {
 public:
  Receivers(const Propagator& propagator, std::span<const Element> elements);

  /// Writes the present pressures to `samples` on the device, as [shot][receiver].
  void record(const Wavefield& field, float* samples) const;

 private:
  Index shot_stride_;
  Array<int> starts_;
  Array<Index> cells_;
  Array<float> weights_;
};

}  // namespace recon
