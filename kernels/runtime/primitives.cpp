// The one unit that includes Thrust. nvcc compiles it when there is CUDA.

#include "kernels/runtime/primitives.hpp"

#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include "kernels/rays/tiling.hpp"
#include "kernels/runtime/tasks.hpp"

#ifdef __CUDACC__
#include "kernels/cuda/cuda_backend.hpp"
#endif

namespace recon {
namespace {

#ifdef __CUDACC__
/// Takes Thrust's temporaries from the device's pool.
struct PoolAllocator {
  using value_type = char;
  int index;

  char* allocate(std::ptrdiff_t bytes) const {
    return static_cast<char*>(cuda_runtime().allocate(index, bytes));
  }
  void deallocate(char* memory, std::size_t /*bytes*/) const {
    cuda_runtime().release(index, memory);
  }
};
#endif

template <class Algorithm>
void with_policy([[maybe_unused]] Device device, const Algorithm& algorithm) {
#ifdef __CUDACC__
  if (device.is_cuda()) {
    PoolAllocator allocator{device.index};
    return algorithm(thrust::cuda::par_nosync(allocator).on(cuda::activate(device.index)));
  }
#endif
  algorithm(thrust::host);
}

}  // namespace

Index counts_to_offsets(Array<Index>& counts) {
  Index* const first = counts.data();
  with_policy(counts.device(), [&](auto policy) {
    thrust::exclusive_scan(policy, first, first + counts.size(), first, Index{0});
  });
  return counts.fetch(counts.size() - 1);
}

template <class Key, class Value>
void sort_by_key(Array<Key>& keys, Array<Value>& values, std::span<const Index> bounds) {
  const auto sort_range = [&](Index i) {
    with_policy(keys.device(), [&](auto policy) {
      thrust::stable_sort_by_key(policy, keys.data() + bounds[i], keys.data() + bounds[i + 1],
                                 values.data() + bounds[i]);
    });
  };
  const Index ranges = std::ssize(bounds) - 1;
  if (keys.device().is_cpu()) return run_tasks(ranges, sort_range);
  for (Index i = 0; i < ranges; ++i) sort_range(i);
}

template void sort_by_key(Array<std::uint64_t>&, Array<std::int32_t>&, std::span<const Index>);
template void sort_by_key(Array<std::uint32_t>&, Array<Segment>&, std::span<const Index>);

}  // namespace recon
