#pragma once

#include <cusparse.h>

#include <memory>

#include "kernels/runtime/array.hpp"

namespace recon::cuda {

/// A matrix with 32-bit offsets, as cuSPARSE takes it. The pointers are on the device, and
/// aligned to 16 bytes, as the cuSPARSE of CUDA 12.0 to 12.2 requires of all arrays.
struct CsrView {
  std::int32_t height, width, entries;
  std::int32_t* offsets;
  std::int32_t* columns;
  float* values;
};

/// Writes the transpose of `matrix` into the arrays of `result`.
void transpose(Device device, const CsrView& matrix, const CsrView& result);

/// cusparseSpMV on one matrix, analysed at the first call.
class Spmv {
 public:
  /// Only CUSPARSE_SPMV_CSR_ALG2 is bitwise reproducible.
  Spmv(Device device, const CsrView& matrix, cusparseSpMVAlg_t algorithm = CUSPARSE_SPMV_CSR_ALG2);

  /// y = A·x + keep·y. Vectors that are not aligned pass through copies.
  void operator()(const float* x, float* y, float keep = 0);

 private:
  void multiply(const float* x, float* y, float keep);

  template <class Description>
  using Owned = std::shared_ptr<std::remove_pointer_t<Description>>;

  Device device_;
  cusparseSpMVAlg_t algorithm_;
  Index height_;
  Index width_;
  Owned<cusparseSpMatDescr_t> matrix_;
  Owned<cusparseDnVecDescr_t> x_;
  Owned<cusparseDnVecDescr_t> y_;
  Array<std::byte> workspace_;
};

}  // namespace recon::cuda
