#include "kernels/cuda/cusparse.hpp"

#include <dlfcn.h>

#include <bit>
#include <map>
#include <mutex>

#include "kernels/cuda/cuda_backend.hpp"

namespace recon::cuda {
namespace {

// cuSPARSE is loaded at its first use. It is hundreds of megabytes, which would slow every start
// and keep the program from running at all on a machine without the CUDA Toolkit.
void* symbol(const char* name) {
  static const std::string file = fmt::format("libcusparse.so.{}", CUSPARSE_VER_MAJOR);
  static void* const library = [] {
    void* const on_path = dlopen(file.c_str(), RTLD_LAZY);
    return on_path != nullptr ? on_path
                              : dlopen((RECON_CUDA_LIBRARIES "/" + file).c_str(), RTLD_LAZY);
  }();
  void* const address = library != nullptr ? dlsym(library, name) : nullptr;
  if (address == nullptr) {
    throw InputError(
        "a stored matrix on a GPU needs {} from CUDA {}; add its folder to LD_LIBRARY_PATH, or set "
        "rays.storage to on_the_fly",
        file, CUDART_VERSION / 1000);
  }
  return address;
}

#define CUSPARSE(function) reinterpret_cast<decltype(&(function))>(symbol(#function))

void check(cusparseStatus_t status, std::string_view action) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  throw Error("cuSPARSE failed while {}: {}", action, CUSPARSE(cusparseGetErrorString)(status));
}

cusparseHandle_t handle_for(Device device) {
  static std::mutex mutex;
  static std::map<int, cusparseHandle_t> handles;
  cudaStream_t stream = activate(device.index);
  const std::lock_guard lock(mutex);
  cusparseHandle_t& handle = handles[device.index];
  if (handle == nullptr) {
    check(CUSPARSE(cusparseCreate)(&handle), "starting");
    check(CUSPARSE(cusparseSetStream)(handle, stream), "starting");
  }
  return handle;
}

bool is_aligned(const void* address) { return std::bit_cast<std::uintptr_t>(address) % 16 == 0; }

/// `anywhere` stands in until each product sets the vector's real address.
std::shared_ptr<cusparseDnVecDescr> describe_vector(Index size, void* anywhere) {
  cusparseDnVecDescr_t vector = nullptr;
  check(CUSPARSE(cusparseCreateDnVec)(&vector, size, anywhere, CUDA_R_32F), "describing a vector");
  return {vector, CUSPARSE(cusparseDestroyDnVec)};
}

}  // namespace

void transpose(Device device, const CsrView& matrix, const CsrView& result) {
  const auto call = [&](auto function, auto* last) {
    check(function(handle_for(device), matrix.height, matrix.width, matrix.entries, matrix.values,
                   matrix.offsets, matrix.columns, result.values, result.offsets, result.columns,
                   CUDA_R_32F, CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO,
                   CUSPARSE_CSR2CSC_ALG1, last),
          "transposing the matrix");
  };
  std::size_t bytes = 0;
  call(CUSPARSE(cusparseCsr2cscEx2_bufferSize), &bytes);
  Array<std::byte> workspace(device, Index(bytes));
  call(CUSPARSE(cusparseCsr2cscEx2), workspace.data());
}

Spmv::Spmv(Device device, const CsrView& matrix, cusparseSpMVAlg_t algorithm)
    : device_(device),
      algorithm_(algorithm),
      height_(matrix.height),
      width_(matrix.width),
      x_(describe_vector(matrix.width, matrix.values)),
      y_(describe_vector(matrix.height, matrix.values)) {
  if (!is_aligned(matrix.offsets) || !is_aligned(matrix.columns) || !is_aligned(matrix.values))
    throw Error("cuSPARSE needs a matrix whose arrays are aligned");
  cusparseSpMatDescr_t description = nullptr;
  check(
      CUSPARSE(cusparseCreateCsr)(&description, matrix.height, matrix.width, matrix.entries,
                                  matrix.offsets, matrix.columns, matrix.values, CUSPARSE_INDEX_32I,
                                  CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F),
      "describing the matrix");
  matrix_ = {description, CUSPARSE(cusparseDestroySpMat)};
}

void Spmv::operator()(const float* x, float* y, float keep) {
  Array<float> in = Array<float>::borrow(device_, const_cast<float*>(x), width_);
  Array<float> out = Array<float>::borrow(device_, y, height_);
  if (!is_aligned(x)) in = in.clone();
  if (is_aligned(y)) return multiply(in.data(), y, keep);
  Array<float> aligned = out.clone();
  multiply(in.data(), aligned.data(), keep);
  out.assign(aligned);
}

void Spmv::multiply(const float* x, float* y, float keep) {
  check(CUSPARSE(cusparseDnVecSetValues)(x_.get(), const_cast<float*>(x)), "describing a vector");
  check(CUSPARSE(cusparseDnVecSetValues)(y_.get(), y), "describing a vector");
  const auto call = [&](auto function, auto* last) {
    const float one = 1;
    check(function(handle_for(device_), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(),
                   x_.get(), &keep, y_.get(), CUDA_R_32F, algorithm_, last),
          "multiplying");
  };
  if (workspace_.empty()) {
    std::size_t bytes = 0;
    call(CUSPARSE(cusparseSpMV_bufferSize), &bytes);
    workspace_ = Array<std::byte>(device_, Index(bytes) + 1);
#if CUSPARSE_VERSION >= 12300
    call(CUSPARSE(cusparseSpMV_preprocess), workspace_.data());
#endif
  }
  call(CUSPARSE(cusparseSpMV), workspace_.data());
}

}  // namespace recon::cuda
