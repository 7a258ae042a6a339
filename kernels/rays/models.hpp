#pragma once

#include "kernels/rays/bresenham.hpp"
#include "kernels/rays/joseph.hpp"
#include "kernels/rays/ray_ends.hpp"
#include "kernels/rays/siddon.hpp"

namespace recon {

/// A straight-ray model says how to `trace` a chord and what `footprint` of how many `voxels` the
/// path leaves in a slab; it is `reciprocal` if a ray and its reverse have the same row. Counting,
/// filling a matrix, projecting and back-projecting all use that one footprint.
template <template <int> class... Models>
struct ModelList {
  static constexpr int count = sizeof...(Models);

#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
  template <class Action>
  static RECON_KERNEL void select(int index, int dimensions, const Action& action) {
    int at = 0;
    ((index != at++ ? void() : dimensions == 2 ? action(Models<2>{}) : action(Models<3>{})), ...);
  }
};

using StraightModels = ModelList<Bresenham, Siddon, Joseph>;

struct ModelTraits {
  const char* name;
  int voxels;
  bool reciprocal;
};

inline ModelTraits model_traits(int index, int dimensions) {
  ModelTraits traits{};
  StraightModels::select(index, dimensions, [&]<class Model>(Model) {
    traits = {Model::name, Model::voxels, Model::reciprocal};
  });
  return traits;
}

/// Rays, a grid and a model: all that defines a system matrix. The pointers are on the device.
struct Tracer {
  int model;  ///< in StraightModels
  Grid grid;
  const Point* points;
  const RayEnds* ends;

  [[nodiscard]] ModelTraits traits() const { return model_traits(model, grid.dimensions); }

  /// Calls action(Model{}).
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
  template <class Action>
  RECON_KERNEL void with_model(const Action& action) const {
    StraightModels::select(model, grid.dimensions, action);
  }

  template <class Model>
  [[nodiscard]] RECON_KERNEL Path trace(RayEnds ray) const {
    const GridChord chord = clip(grid, points[ray.from], points[ray.to]);
    return chord.length > 0 ? Model::trace(chord, grid.size) : Path{};
  }
};

}  // namespace recon
