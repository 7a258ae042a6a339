// Every header in kernels/solvers/ ends with the list of its kernels, which only this unit builds.

#include "kernels/cuda/reduce.cuh"

#define RECON_BUILD_SOLVER_KERNELS
#define RECON_CUDA_SUM(...) RECON_CUDA_REDUCE(recon::Add, __VA_ARGS__)
#define RECON_CUDA_STENCIL(Body)      \
  RECON_CUDA_FOR_EACH_VOXEL(Body<2>); \
  RECON_CUDA_FOR_EACH_VOXEL(Body<3>)

#include "solver_headers.hpp"
