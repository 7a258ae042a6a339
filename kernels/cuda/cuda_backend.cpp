#include "kernels/runtime/runtime.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <bit>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "kernels/cuda/cuda_backend.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace cuda {
namespace {

// The current device is the driver's current context, which all CUDA runtimes in a process share.
// It is saved as such, since cudaSetDevice would start a device that the caller may never use.
thread_local std::optional<CUcontext> callers_context;

/// Null without a driver.
template <class Function>
Function* from_driver(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return driver != nullptr ? reinterpret_cast<Function*>(dlsym(driver, name)) : nullptr;
}

void save_callers_context() {
  static auto* const get = from_driver<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  if (!callers_context && get != nullptr) get(&callers_context.emplace(nullptr));
}

cudaMemPool_t pool_of(int index) {
  cudaMemPool_t pool = nullptr;
  check(cudaDeviceGetDefaultMemPool(&pool, index), "finding the memory pool");
  return pool;
}

std::uint64_t pool_bytes(int index, cudaMemPoolAttr which) {
  std::uint64_t bytes = 0;
  check(cudaMemPoolGetAttribute(pool_of(index), which, &bytes), "querying the memory pool");
  return bytes;
}

cudaStream_t open_stream(int index) {
  // Freed arrays stay in the pool, which makes temporaries almost free.
  auto keep = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool_of(index), cudaMemPoolAttrReleaseThreshold, &keep),
        "setting up the memory pool");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return stream;
}

void order(cudaStream_t first, cudaStream_t second) {
  cudaEvent_t reached = nullptr;
  check(cudaEventCreateWithFlags(&reached, cudaEventDisableTiming), "ordering streams");
  const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> owner(reached, cudaEventDestroy);
  check(cudaEventRecord(reached, first), "ordering streams");
  check(cudaStreamWaitEvent(second, reached), "ordering streams");
}

class CudaRuntime final : public Runtime {
 public:
  int device_count() override {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
  }

  std::string absence() override {
    int count = 0;
    return fmt::format(
        "no usable NVIDIA GPU or driver ({}); install a driver for CUDA {}, or use the device cpu",
        cudaGetErrorString(cudaGetDeviceCount(&count)), CUDART_VERSION / 1000);
  }

  bool has_driver() override {
    int version = 0;
    int count = 0;
    // Hiding the GPUs, as with CUDA_VISIBLE_DEVICES, is no fault.
    return cudaDriverGetVersion(&version) == cudaSuccess && version > 0 &&
           cudaGetDeviceCount(&count) != cudaErrorNoDevice;
  }

  std::string probe(int index) override {
    try {
      if (attribute(index, cudaDevAttrMemoryPoolsSupported) == 0)
        return "it has no CUDA memory pools, which some virtual GPUs lack";
      activate(index);
      check(load_a_kernel(), fmt::format("loading this build's code for compute capability {}.{}",
                                         attribute(index, cudaDevAttrComputeCapabilityMajor),
                                         attribute(index, cudaDevAttrComputeCapabilityMinor)));
      return {};
    } catch (const Error& error) {
      return error.what();
    }
  }

  void restore_current_device() noexcept override {
    if (const auto context = std::exchange(callers_context, std::nullopt)) {
      static auto* const set = from_driver<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
      set(*context);
    }
  }

  std::string describe(int index) override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "querying the device");
    return properties.name;
  }

  std::size_t free_memory(int index) override {
    activate(index);
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "querying memory");
    return free + pool_bytes(index, cudaMemPoolAttrReservedMemCurrent) -
           pool_bytes(index, cudaMemPoolAttrUsedMemCurrent);
  }

  void synchronize(int index) override {
    check(cudaStreamSynchronize(activate(index)), "running kernels");
  }

  void wait_for(int index, std::uintptr_t stream) override {
    order(std::bit_cast<cudaStream_t>(stream), activate(index));
  }

  void hold_up(int index, std::uintptr_t stream) override {
    order(activate(index), std::bit_cast<cudaStream_t>(stream));
  }

  void* allocate(int index, std::size_t bytes) override {
    void* memory = nullptr;
    const cudaError_t status = cudaMallocAsync(&memory, bytes, activate(index));
    if (status != cudaSuccess) check(status, fmt::format("taking another {} MB", bytes >> 20));
    return memory;
  }

  void release(int index, void* memory) noexcept override {
    try {
      check(cudaFreeAsync(memory, activate(index)), "freeing memory");
    } catch (const std::exception&) {
      // Only an earlier fault gets here, and the call that waits for the device reports it.
    }
  }

  void zero(int index, void* memory, std::size_t bytes) override {
    check(cudaMemsetAsync(memory, 0, bytes, activate(index)), "clearing memory");
  }

  void copy(int index, void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, activate(index)), "copying");
  }
};

}  // namespace

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // so that a later launch is not blamed for this one
  throw Error("CUDA failed while {}: {}", action, cudaGetErrorString(status));
}

cudaStream_t activate(int index) {
  static std::mutex mutex;
  static std::map<int, cudaStream_t> streams;
  save_callers_context();
  check(cudaSetDevice(index), "starting the device");
  const std::lock_guard lock(mutex);
  cudaStream_t& stream = streams[index];
  if (stream == nullptr) stream = open_stream(index);
  return stream;
}

int attribute(int index, cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, index), "querying the device");
  return value;
}

}  // namespace cuda

Runtime& cuda_runtime() {
  static cuda::CudaRuntime instance;
  return instance;
}

}  // namespace recon
