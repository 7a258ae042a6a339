#pragma once

#include "kernels/solvers/common.hpp"
#include "kernels/solvers/gradient.hpp"

// The steps of recon/optimize/lsqr.cpp, in the notation of Paige and Saunders. Their u has a part
// for the rows and a part for the gradient, and is stored unnormalised.

namespace recon::lsqr {

/// The recurrence's numbers. They never leave the device.
struct LsqrState {
  double u_squares[2];
  double v_squares;
  double squared_residual;
  double rho_bar, phi_bar;
  float u_keep;   ///< α/β
  float u_scale;  ///< 1/β
  float v_keep;   ///< β
  float v_scale;  ///< 1/α
  float step;     ///< φ/ρ
  float turn;     ///< θ/ρ
  float last_turn;

  [[nodiscard]] RECON_KERNEL double beta() const { return std::sqrt(u_squares[0] + u_squares[1]); }
};

/// Zero where the recurrence has ended, so that further iterations change nothing.
RECON_KERNEL double ratio(double a, double b) { return b > 0 ? a / b : 0; }

/// Scales each column by a bound on its curvature, so that voxels which few rows or none pass
/// settle as soon as the others.
struct ScaleColumns {
  const float* curvature;
  float of_smoothing;
  float* scales;

  RECON_KERNEL void operator()(Index i) const {
    scales[i] = 1 / std::sqrt(curvature[i] + of_smoothing);
  }
};

struct NextRowU {
  const LsqrState* state;
  const float* projection;
  const float* weights;
  float* u;
  float* weighted_u;

  RECON_KERNEL Terms<1> operator()(Index i) const {
    const float value = weights[i] * projection[i] - state->u_keep * u[i];
    u[i] = value;
    weighted_u[i] = weights[i] * value;
    return {value * value};
  }
};

template <int Dimensions>
struct NextGradientU {
  Gradient<Dimensions> gradient;
  const LsqrState* state;
  const float* v;
  float smoothing;
  float* u;

  RECON_KERNEL void operator()(const Site& site) const {
    const auto value = gradient.of(v, site);
    for (int axis = 0; axis < Dimensions; ++axis) {
      float& own = gradient.component(u, site, axis);
      own = smoothing * value[axis] - state->u_keep * own;
    }
  }
};

struct TakeBeta {
  LsqrState* state;

  RECON_KERNEL void operator()(Index /*only*/) const {
    state->u_scale = float(ratio(1, state->beta()));
    state->v_keep = float(state->beta());
  }
};

template <int Dimensions>
struct NextV {
  Gradient<Dimensions> gradient;
  const LsqrState* state;
  const float* back_projection;
  const float* gradient_u;
  float smoothing;
  const float* scales;
  float* v;

  RECON_KERNEL void operator()(const Site& site) const {
    const float pulled =
        back_projection[site.index] + smoothing * gradient.adjoint(gradient_u, site);
    v[site.index] = state->u_scale * scales[site.index] * pulled - state->v_keep * v[site.index];
  }
};

/// The plane rotation; at the start, its initial values.
struct Rotate {
  LsqrState* state;
  bool start;

  RECON_KERNEL void operator()(Index /*only*/) const {
    LsqrState& s = *state;
    const double alpha = std::sqrt(s.v_squares);
    const double beta = s.beta();
    s.u_keep = float(ratio(alpha, beta));
    s.v_scale = float(ratio(1, alpha));
    s.last_turn = s.turn;
    if (start) {
      s.rho_bar = alpha;
      s.phi_bar = beta;
      return;
    }
    const double rho = std::sqrt(s.rho_bar * s.rho_bar + beta * beta);
    const double cosine = ratio(s.rho_bar, rho);
    const double sine = rho > 0 ? beta / rho : 1;
    s.step = float(ratio(cosine * s.phi_bar, rho));
    s.turn = float(ratio(sine * alpha, rho));
    s.rho_bar = -cosine * alpha;
    s.phi_bar *= sine;
  }
};

struct Advance {
  const LsqrState* state;
  const float* scales;
  float* v;
  float* scaled_v;
  float* direction;
  float* image;

  RECON_KERNEL void operator()(Index i) const {
    const float unit = state->v_scale * v[i];
    v[i] = unit;
    scaled_v[i] = scales[i] * unit;
    image[i] += state->step * direction[i];
    direction[i] = scaled_v[i] - state->turn * direction[i];
  }
};

/// Follows the image's step on the rows, which spares a projection. Returns the squared residual.
struct FollowResidual {
  const LsqrState* state;
  const float* projection;
  const float* weights;
  float* direction;
  float* residual;

  RECON_KERNEL Terms<1> operator()(Index i) const {
    const float along = projection[i] - state->last_turn * direction[i];
    const float left = weights[i] > 0 ? residual[i] - state->step * along : 0;
    direction[i] = along;
    residual[i] = left;
    return {left * left};
  }
};

struct Report {
  const LsqrState* state;
  Record* record;

  RECON_KERNEL void operator()(Index /*only*/) const {
    *record = {state->squared_residual, 0.5 * state->phi_bar * state->phi_bar};
  }
};

}  // namespace recon::lsqr

#ifdef RECON_BUILD_SOLVER_KERNELS
RECON_CUDA_FOR_EACH(recon::lsqr::ScaleColumns);
RECON_CUDA_SUM(recon::lsqr::NextRowU);
RECON_CUDA_STENCIL(recon::lsqr::NextGradientU);
RECON_CUDA_FOR_EACH(recon::lsqr::TakeBeta);
RECON_CUDA_STENCIL(recon::lsqr::NextV);
RECON_CUDA_FOR_EACH(recon::lsqr::Rotate);
RECON_CUDA_FOR_EACH(recon::lsqr::Advance);
RECON_CUDA_SUM(recon::lsqr::FollowResidual);
RECON_CUDA_FOR_EACH(recon::lsqr::Report);
#endif
