#include "kernels/cuda/launch.cuh"
#include "kernels/signals/compare.hpp"
#include "kernels/signals/level.hpp"

RECON_CUDA_FOR_EACH(recon::Envelope);
RECON_CUDA_FOR_EACH(recon::Despike);
RECON_CUDA_FOR_EACH(recon::thread_group::PerTrace<recon::DetrendWindows>);
RECON_CUDA_FOR_EACH(recon::thread_group::PerTrace<recon::DetectArrivals>);
RECON_CUDA_FOR_EACH(recon::thread_group::PerTrace<recon::FindFirstBreaks>);
RECON_CUDA_FOR_EACH(recon::thread_group::PerTrace<recon::CompareArrivals>);
