#include "kernels/sparse/sparse.hpp"

#include <algorithm>

#include "kernels/runtime/primitives.hpp"
#include "kernels/runtime/tasks.hpp"

namespace recon {
namespace {

/// A counting sort by column, in which each thread takes one band of rows.
CsrMatrix transposed(const CsrMatrix& matrix) {
  const Index* offsets = matrix.offsets.data();
  const std::int32_t* columns = matrix.columns.data();
  const Index entries = matrix.values.size();
  const Index width = matrix.width;
  const Index bands = std::clamp<Index>(entries / (8 * width), 1, thread_count());
  const auto first_row = [&](Index band) { return matrix.height() * band / bands; };

  auto next = Array<Index>::zeros(cpu, width * bands + 1);
  run_tasks(bands, [&](Index band) {
    std::vector<std::int32_t> counts(width);
    for (Index i = offsets[first_row(band)]; i < offsets[first_row(band + 1)]; ++i) {
      ++counts[columns[i]];
    }
    for (Index column = 0; column < width; ++column) {
      next.data()[column * bands + band] = counts[column];
    }
  });
  counts_to_offsets(next);

  CsrMatrix result{matrix.height(), {cpu, width + 1}, {cpu, entries}, {cpu, entries}};
  for (Index row = 0; row <= width; ++row) result.offsets.data()[row] = next.data()[row * bands];
  run_tasks(bands, [&](Index band) {
    std::vector<Index> free(width);
    for (Index column = 0; column < width; ++column) {
      free[column] = next.data()[column * bands + band];
    }
    for (Index row = first_row(band); row < first_row(band + 1); ++row) {
      for (Index i = offsets[row]; i < offsets[row + 1]; ++i) {
        const Index at = free[columns[i]]++;
        result.columns.data()[at] = static_cast<std::int32_t>(row);
        result.values.data()[at] = matrix.values.data()[i];
      }
    }
  });
  return result;
}

void multiply(const CsrMatrix& matrix, const float* x, float* y) {
  const Index* offsets = matrix.offsets.data();
  const std::int32_t* columns = matrix.columns.data();
  const float* values = matrix.values.data();
#pragma omp parallel for schedule(dynamic, 512) if (matrix.values.size() > 50'000)
  for (Index row = 0; row < matrix.height(); ++row) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Index i = offsets[row]; i < offsets[row + 1]; ++i) sum += values[i] * x[columns[i]];
    y[row] = sum;
  }
}

class CpuSparseProducts final : public Products {
 public:
  explicit CpuSparseProducts(CsrMatrix matrix)
      : matrix_(std::move(matrix)), transpose_(transposed(matrix_)) {}

  void forward(const float* x, float* y) override { multiply(matrix_, x, y); }
  void adjoint(const float* y, float* x) override { multiply(transpose_, y, x); }

 private:
  CsrMatrix matrix_;
  CsrMatrix transpose_;
};

}  // namespace

std::unique_ptr<Products> sparse_products(CsrMatrix matrix, [[maybe_unused]] Index block_entries) {
  if constexpr (RECON_HAS_CUDA) {
    if (matrix.offsets.device().is_cuda()) {
      return cuda::sparse_products(std::move(matrix), block_entries);
    }
  }
  return std::make_unique<CpuSparseProducts>(std::move(matrix));
}

}  // namespace recon
