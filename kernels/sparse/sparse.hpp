#pragma once

#include <memory>

#include "kernels/runtime/array.hpp"

namespace recon {

/// Compressed sparse rows on one device. Columns within a row may come in any order.
struct CsrMatrix {
  Index width = 0;
  Array<Index> offsets;  ///< one more than there are rows
  Array<std::int32_t> columns;
  Array<float> values;

  [[nodiscard]] Index height() const { return offsets.size() - 1; }
};

/// A matrix and its transpose, applied to addresses on their device. Bitwise reproducible.
/// Those of straight rays on the CPU may be called from several threads at once.
class Products {
 public:
  virtual ~Products() = default;
  virtual void forward(const float* x, float* y) = 0;
  virtual void adjoint(const float* y, float* x) = 0;
};

/// cuSPARSE counts entries in 32 bits, so it gets the matrix in blocks of rows of about this size.
inline constexpr Index default_block_entries = Index{1} << 30;

/// Stores the transpose beside the matrix, so that both products run along rows.
std::unique_ptr<Products> sparse_products(CsrMatrix matrix,
                                          Index block_entries = default_block_entries);

namespace cuda {
std::unique_ptr<Products> sparse_products(CsrMatrix matrix, Index block_entries);
}  // namespace cuda

}  // namespace recon
