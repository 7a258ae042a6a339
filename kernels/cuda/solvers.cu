#include "kernels/cuda/reduce.cuh"
#include "kernels/solvers/lsqr.hpp"
#include "kernels/solvers/maps.hpp"
#include "kernels/solvers/refine.hpp"
#include "kernels/solvers/sart.hpp"
#include "kernels/solvers/tv.hpp"

#define RECON_CUDA_SUM(...) RECON_CUDA_REDUCE(recon::Add, __VA_ARGS__)
#define RECON_CUDA_STENCIL(Body)      \
  RECON_CUDA_FOR_EACH_VOXEL(Body<2>); \
  RECON_CUDA_FOR_EACH_VOXEL(Body<3>)

RECON_CUDA_FOR_EACH(recon::Fill);
RECON_CUDA_FOR_EACH(recon::Confine);
RECON_CUDA_FOR_EACH(recon::Residual);
RECON_CUDA_FOR_EACH(recon::Weigh);
RECON_CUDA_SUM(recon::Values);
RECON_CUDA_SUM(recon::Squares);
RECON_CUDA_SUM(recon::SurveyRows);
RECON_CUDA_SUM(recon::BlockSumAndSquare);
RECON_CUDA_SUM(recon::MeasureChange);
RECON_CUDA_SUM(recon::SquaredGroupSums);

RECON_CUDA_SUM(recon::SurveySigmas);
RECON_CUDA_FOR_EACH(recon::WeighRows);
RECON_CUDA_FOR_EACH(recon::MarkUsed);
RECON_CUDA_FOR_EACH(recon::ToSoundSpeed);
RECON_CUDA_FOR_EACH(recon::Multiply);
RECON_CUDA_FOR_EACH_VOXEL(recon::Refine);

RECON_CUDA_FOR_EACH(recon::tv::Adapt);
RECON_CUDA_SUM(recon::tv::UpdateRows);
RECON_CUDA_FOR_EACH(recon::tv::Descend);
RECON_CUDA_STENCIL(recon::tv::ChooseSteps);
RECON_CUDA_STENCIL(recon::tv::ApplyFlux);
RECON_CUDA_STENCIL(recon::tv::UpdateFlux);
RECON_CUDA_STENCIL(recon::tv::GradientLengths);

RECON_CUDA_SUM(recon::lsqr::NextRayU);
RECON_CUDA_STENCIL(recon::lsqr::NextGradientU);
RECON_CUDA_FOR_EACH(recon::lsqr::TakeBeta);
RECON_CUDA_STENCIL(recon::lsqr::NextV);
RECON_CUDA_FOR_EACH(recon::lsqr::Rotate);
RECON_CUDA_FOR_EACH(recon::lsqr::Advance);
RECON_CUDA_SUM(recon::lsqr::FollowResidual);
RECON_CUDA_FOR_EACH(recon::lsqr::Report);

RECON_CUDA_SUM(recon::sart::Correction);
RECON_CUDA_FOR_EACH(recon::sart::Correct);
