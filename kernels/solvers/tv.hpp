#pragma once

#include "kernels/solvers/common.hpp"
#include "kernels/solvers/gradient.hpp"

// The steps of recon/optimize/tv.cpp.

namespace recon::tv {

/// How far each iteration carries on past its plain step; it converges below 2.
inline constexpr float relaxation = 1.7F;

/// The numbers that change from one iteration to the next. They never leave the device.
struct TvState {
  double row_sums[4];  ///< as UpdateRows returns them
  double group_squares;
  double variation;
  double contrast;                 ///< the largest, as Contrasts returns it
  double shared_noise = INFINITY;  ///< the least variance seen so far
  int adaptations;                 ///< so far
  float threshold;                 ///< of the Huber loss
  float penalty;                   ///< on the summed gradient lengths
};

/// Sets the threshold and the penalty from the latest residual.
struct Adapt {
  static constexpr double huber_sigmas = 1.345;
  static constexpr double clipped_variance = 0.7102;  ///< of a unit normal, clipped there

  /// Later ones fade, or a slow solve's swings and the penalty would drive each other.
  static constexpr double free_adaptations = 20;

  /// The discrepancy principle, with room for the share of the noise that any image fits.
  static constexpr double least_chi_squared = 0.7;
  /// Voxels cannot hold a strong edge exactly, and what they miss is drawn as streaks and ringing.
  /// The least weight is this times the squared contrast: 1 beside air, and next to 0 in soft
  /// tissue.
  static constexpr double weight_per_contrast = 0.2;
  /// Up to the first weight, keeping all noise out blurs nothing. Above it, that would erase thin
  /// layers, so up to half is let in, until at the second weight the noise hides them anyway.
  static constexpr double gentle_weight = 0.05;
  static constexpr double noisy_weight = 0.7;

  double rows;
  double sigma;
  double least_threshold;
  double penalty_per_noise;
  double most_for_shared_noise;
  double most_for_noise;
  double unit_penalty;
  double most_for_sigma;
  double fixed_penalty;  ///< negative to choose one
  TvState* state;
  Record* record;

  RECON_KERNEL void operator()(Index /*only*/) const {
    *record = {state->row_sums[2], state->row_sums[1] + state->penalty * state->variation};
    const ResidualNoise noise(state->row_sums[0], state->group_squares, rows);
    state->threshold = float(
        std::fmax(huber_sigmas * std::sqrt(noise.independent / clipped_variance), least_threshold));
    // Were it free to rise, the penalty and the misfit that it causes would chase each other.
    state->shared_noise = std::fmin(state->shared_noise, noise.shared);
    const double noise_weight = penalty_per_noise * std::sqrt(noise.independent) / unit_penalty;
    const double share = std::fmin(
        std::fmax(gentle_weight / noise_weight, std::sqrt(noise_weight / noisy_weight)), 1.0);
    const double counted = share * share * noise.independent;
    const double least = penalty_per_noise * std::sqrt(counted);
    const double full = penalty_per_noise * std::sqrt(counted + state->shared_noise);
    double wanted =
        std::fmin(std::fmax(least, std::fmin(full, most_for_shared_noise)), most_for_noise);
    wanted = std::fmax(
        wanted,
        unit_penalty * std::fmin(weight_per_contrast * state->contrast * state->contrast, 1.0));
    if (sigma > 0) {
      const double shortfall = least_chi_squared * sigma * sigma * rows / state->row_sums[3];
      const double raised =
          std::fmax(state->penalty, 0.1 * penalty_per_noise * sigma) * std::fmin(shortfall, 2.0);
      wanted = std::fmax(wanted, std::fmin(raised, most_for_sigma));
    }
    if (fixed_penalty >= 0) wanted = fixed_penalty;
    const double lateness = std::fmax(++state->adaptations / free_adaptations, 1.0);
    state->penalty += float((wanted - state->penalty) / (lateness * lateness));
  }
};

/// The larger of the two ratios between background + image and the background, less 1.
struct Contrasts {
  const float* image;
  float background;

  RECON_KERNEL Terms<1> operator()(Index i) const {
    return {std::abs(image[i]) / (background + lesser(image[i], 0))};
  }
};

/// Takes in the latest projection and makes the data term's dual step.
/// Returns the squared clipped residual, the loss, and the squared residual without and with
/// its weight.
struct UpdateRows {
  const TvState* state;
  const float* data;
  const float* weights;
  float dual_step;
  float relax;
  float* projection;  ///< in: A·x; out: what to back-project
  float* residual;    ///< weighted, of the relaxed image
  float* dual;
  float* clipped;

  RECON_KERNEL Terms<4> operator()(Index i) const {
    const float limit = state->threshold;
    const float raw = projection[i] - data[i];
    const float latest = weights[i] * raw;
    const float relaxed = residual[i] + relax * (latest - residual[i]);
    const float before = dual[i];
    const float after = clamped((before + dual_step * relaxed) / (1 + dual_step), -limit, limit);
    const float inlier = clamped(latest, -limit, limit);
    projection[i] = weights[i] * (2 * after - before);
    residual[i] = relaxed;
    dual[i] = before + relaxation * (after - before);
    clipped[i] = inlier;
    return {inlier * inlier, inlier * (latest - 0.5F * inlier), weights[i] > 0 ? raw * raw : 0,
            latest * latest};
  }
};

/// Each voxel's step is the inverse of its curvature, which bounds AᵀA from above; each
/// difference's follows from the steps at its two ends.
template <int Dimensions>
struct ChooseSteps {
  Gradient<Dimensions> gradient;
  const float* curvature;
  float least_curvature;
  float dual_step;
  float* steps;
  float* flux_steps;

  RECON_KERNEL void operator()(const Site& site) const {
    const auto step_at = [&](Index i) {
      return 1 / (dual_step * greater(curvature[i], least_curvature));
    };
    float neighbour = 0;
    for (int axis = 0; axis < Dimensions; ++axis) {
      neighbour = greater(neighbour, step_at(gradient.next(site, axis)));
    }
    steps[site.index] = step_at(site.index);
    flux_steps[site.index] = 0.95F / (gradient.stiffness() * (step_at(site.index) + neighbour));
  }
};

struct Descend {
  const float* image;
  const float* steps;
  float* relaxed;
  float* target;  ///< in: the back-projection; out: the image after the step along it

  RECON_KERNEL void operator()(Index i) const {
    const float x = relaxed[i] + relaxation * (image[i] - relaxed[i]);
    relaxed[i] = x;
    target[i] = x - steps[i] * target[i];
  }
};

// Denoising alternates the next two: Chambolle, J. Mathematical Imaging and Vision 20, 2004.

template <int Dimensions>
struct ApplyFlux {
  Gradient<Dimensions> gradient;
  const TvState* state;
  const float* target;
  const float* steps;
  const float* flux;
  Bounds bounds;
  float* image;

  RECON_KERNEL void operator()(const Site& site) const {
    const float pull = state->penalty * gradient.adjoint(flux, site);
    image[site.index] = bounds(target[site.index] - steps[site.index] * pull);
  }
};

template <int Dimensions>
struct UpdateFlux {
  Gradient<Dimensions> gradient;
  const TvState* state;
  const float* image;
  const float* flux_steps;
  float* flux;  ///< within the unit ball

  RECON_KERNEL void operator()(const Site& site) const {
    const float step = flux_steps[site.index] * (state->penalty > 0 ? 1 / state->penalty : 0);
    auto value = gradient.of(image, site);
    for (int axis = 0; axis < Dimensions; ++axis) {
      value[axis] = gradient.component(flux, site, axis) + step * value[axis];
    }
    const float shrink = 1 / greater(gradient.length(value), 1);
    for (int axis = 0; axis < Dimensions; ++axis) {
      gradient.component(flux, site, axis) = shrink * value[axis];
    }
  }
};

template <int Dimensions>
struct GradientLengths {
  Gradient<Dimensions> gradient;
  const float* image;
  float* lengths;

  RECON_KERNEL void operator()(const Site& site) const {
    lengths[site.index] = gradient.length(gradient.of(image, site));
  }
};

}  // namespace recon::tv

#ifdef RECON_BUILD_SOLVER_KERNELS
RECON_CUDA_FOR_EACH(recon::tv::Adapt);
RECON_CUDA_SUM(recon::tv::UpdateRows);
RECON_CUDA_REDUCE(recon::Largest, recon::tv::Contrasts);
RECON_CUDA_FOR_EACH(recon::tv::Descend);
RECON_CUDA_STENCIL(recon::tv::ChooseSteps);
RECON_CUDA_STENCIL(recon::tv::ApplyFlux);
RECON_CUDA_STENCIL(recon::tv::UpdateFlux);
RECON_CUDA_STENCIL(recon::tv::GradientLengths);
#endif
