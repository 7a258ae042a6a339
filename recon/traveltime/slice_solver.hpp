#pragma once

#include "recon/rays/straight_solver.hpp"
#include "recon/traveltime/bent_ray_objective.hpp"
#include "recon/traveltime/inversion.hpp"

namespace recon {

using Progress = decltype(Observer::progress);

/// Solves one slice, with the straight rays that all slices share, into its part of the result.
class SliceSolver {
 public:
  SliceSolver(const Measurements& measurements, Index slice, const SolverSettings& settings,
              const InversionPlan& plan, const StraightSolver& straight, Communicator& communicator,
              Inversion& result);

  SliceHistory solve_sound_speed(const Progress& progress);

  /// Along the paths that the sound speed left.
  Convergence solve_attenuation(const Progress& progress);

 private:
  template <class Vector>
  auto part(Vector& values) const -> decltype(std::span(values)) {
    const std::size_t size = values.size() / measurements_.slices;
    return std::span(values).subspan(slice_ * size, size);
  }

  [[nodiscard]] LinearOperator& matrix() const {
    return bent_ ? bent_->matrix() : straight_.matrix();
  }

  void store_residual(const Array<float>& image, const Array<float>& measured);

  void store_coverage(const Array<float>& weights);

  const Measurements& measurements_;
  Index slice_;
  const SolverSettings& settings_;
  const StraightSolver& straight_;
  Inversion& result_;
  bool has_fresnel_kernels_;
  std::optional<int> steps_;
  WeightedData delays_;
  std::optional<BentRayObjective> bent_;
};

}  // namespace recon
