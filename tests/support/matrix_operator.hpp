#pragma once

#include "recon/rays/ray_operator.hpp"

namespace recon {

/// Products with a matrix as it stands, its rows neither sorted nor merged.
inline std::unique_ptr<LinearOperator> matrix_operator(
    CsrMatrix matrix, Index block_entries = default_block_entries) {
  const Device device = matrix.offsets.device();
  const Index rows = matrix.height();
  const Index columns = matrix.width;
  return product_operator(device, rows, columns, sparse_products(std::move(matrix), block_entries));
}

}  // namespace recon
