#include "kernels/cuda/reduce.cuh"
#include "tests/benchmarks/plain_primal_dual.hpp"

RECON_CUDA_FOR_EACH(recon::benchmarks::DataDualStep);
RECON_CUDA_FOR_EACH_VOXEL(recon::benchmarks::FluxDualStep<2>);
RECON_CUDA_FOR_EACH_VOXEL(recon::benchmarks::FluxDualStep<3>);
RECON_CUDA_FOR_EACH_VOXEL(recon::benchmarks::PrimalStep<2>);
RECON_CUDA_FOR_EACH_VOXEL(recon::benchmarks::PrimalStep<3>);
RECON_CUDA_REDUCE(recon::Add, recon::benchmarks::HuberLoss);
