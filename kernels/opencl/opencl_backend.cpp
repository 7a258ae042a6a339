// The OpenCL back end. The addresses that it gives to Array are buffer handles.

#include "kernels/runtime/runtime.hpp"

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <algorithm>
#include <map>
#include <mutex>

#include "kernels/imaging/gpu.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

constexpr const char* program_source =
#include "opencl_source.inc"
    ;

/// Those of every platform, GPUs first.
std::vector<cl::Device> find_devices() {
  std::vector<cl::Platform> platforms;
  std::vector<cl::Device> all;
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS && count > 0)
    cl::Platform::get(&platforms);
  for (const cl::Platform& platform : platforms) {
    if (clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl::Device> found;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &found);
    all.insert(all.end(), found.begin(), found.end());
  }
  std::stable_partition(all.begin(), all.end(), [](const cl::Device& device) {
    return (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0;
  });
  return all;
}

cl::Buffer buffer(const void* handle) {
  return cl::Buffer(static_cast<cl_mem>(const_cast<void*>(handle)), true);
}

/// One device in use.
class Queue {
 public:
  explicit Queue(const cl::Device& device)
      : device_(device), context_(device), commands_(context_, device) {}

  cl::CommandQueue& commands() { return commands_; }

  /// Making a buffer can take longer than the kernel that uses it, so released ones are reused.
  /// That is safe because commands run in order.
  void* allocate(std::size_t bytes) {
    if (const auto found = spare_.find(bytes); found != spare_.end()) {
      spare_bytes_ -= bytes;
      return std::exchange(spare_.extract(found).mapped()(), nullptr);
    }
    if (spare_bytes_ + bytes > device_.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>() / 8) {
      spare_.clear();
      spare_bytes_ = 0;
    }
    if (const auto most = device_.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(); bytes > most) {
      throw Error("out of memory: {} MB are needed at once, and this OpenCL device allows {} MB",
                  bytes >> 20, most >> 20);
    }
    return std::exchange(cl::Buffer(context_, CL_MEM_READ_WRITE, bytes)(), nullptr);
  }

  void release(void* handle) {
    cl::Buffer released(static_cast<cl_mem>(handle));
    const std::size_t bytes = released.getInfo<CL_MEM_SIZE>();
    spare_.emplace(bytes, std::move(released));
    spare_bytes_ += bytes;
  }

  void launch(const gpu::Launch& launch) {
    cl::Kernel& kernel = kernel_named(std::string(launch.kernel));
    for (int position = 0; const gpu::Argument& argument : launch.arguments) {
      kernel.setArg(position++, argument.bytes, argument.value);
    }
    commands_.enqueueNDRangeKernel(kernel, cl::NullRange, launch.groups * launch.threads,
                                   launch.threads);
  }

 private:
  cl::Kernel& kernel_named(const std::string& name) {
    if (program_() == nullptr) program_ = build();
    return kernels_.try_emplace(name, program_, name.c_str()).first->second;
  }

  [[nodiscard]] cl::Program build() const {
    const bool exact =
        (device_.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    cl::Program program(context_, program_source);
    try {
      program.build(exact ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w");
    } catch (const cl::BuildError&) {
      throw Error("OpenCL cannot compile the kernels: {}",
                  program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
    }
    return program;
  }

  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue commands_;
  cl::Program program_;
  std::map<std::string, cl::Kernel> kernels_;
  std::multimap<std::size_t, cl::Buffer> spare_;
  std::size_t spare_bytes_ = 0;
};

class OpenClRuntime final : public Runtime {
 public:
  /// Calls action(Queue&) under a lock, and turns OpenCL's exceptions into Error.
  template <class Action>
  auto with_queue(int index, const Action& action) {
    const std::lock_guard lock(mutex_);
    try {
      return action(queues_.try_emplace(index, devices_.at(index)).first->second);
    } catch (const cl::Error& error) {
      throw Error("OpenCL failed in {} with error {}", error.what(), error.err());
    }
  }

  int device_count() override { return devices_.size(); }

  std::string absence() override {
    return "no OpenCL platform has a device; install your GPU's OpenCL driver or PoCL, or use the "
           "device cpu";
  }

  std::string describe(int index) override { return devices_.at(index).getInfo<CL_DEVICE_NAME>(); }

  // OpenCL does not tell what is free.
  std::size_t free_memory(int index) override {
    return devices_.at(index).getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
  }

  void synchronize(int index) override {
    with_queue(index, [](Queue& queue) { queue.commands().finish(); });
  }

  void* allocate(int index, std::size_t bytes) override {
    return with_queue(index, [&](Queue& queue) { return queue.allocate(bytes); });
  }

  void release(int index, void* memory) noexcept override {
    try {
      with_queue(index, [&](Queue& queue) { queue.release(memory); });
    } catch (const std::exception&) {
      // Only an earlier fault gets here, and the call that waits for the device reports it.
    }
  }

  void zero(int index, void* memory, std::size_t bytes) override {
    with_queue(index, [&](Queue& queue) {
      queue.commands().enqueueFillBuffer(buffer(memory), cl_uchar{0}, 0, bytes);
    });
  }

  void upload(int index, void* to, const void* host, std::size_t bytes) override {
    with_queue(index, [&](Queue& queue) {
      queue.commands().enqueueWriteBuffer(buffer(to), CL_TRUE, 0, bytes, host);
    });
  }

  void download(int index, void* host, const void* from, std::size_t offset,
                std::size_t bytes) override {
    with_queue(index, [&](Queue& queue) {
      queue.commands().enqueueReadBuffer(buffer(from), CL_TRUE, offset, bytes, host);
    });
  }

  void copy(int index, void* to, const void* from, std::size_t bytes) override {
    with_queue(index, [&](Queue& queue) {
      queue.commands().enqueueCopyBuffer(buffer(from), buffer(to), 0, 0, bytes);
    });
  }

 private:
  std::vector<cl::Device> devices_ = find_devices();
  std::map<int, Queue> queues_;
  std::mutex mutex_;
};

OpenClRuntime& instance() {
  // Never destroyed: at exit the driver may be gone first.
  static auto* const runtime = new OpenClRuntime;
  return *runtime;
}

}  // namespace

Runtime& opencl_runtime() { return instance(); }

void gpu::launch_opencl(int index, const Launch& launch) {
  instance().with_queue(index, [&](Queue& queue) { queue.launch(launch); });
}

}  // namespace recon

#ifdef __SANITIZE_ADDRESS__
// PoCL loses a few bytes whenever it compiles a kernel.
extern "C" const char* __lsan_default_suppressions() { return "leak:libpocl\n"; }
#endif
