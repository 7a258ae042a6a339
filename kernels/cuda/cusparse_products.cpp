#include "kernels/sparse/sparse.hpp"

#include <algorithm>

#include "kernels/cuda/cusparse.hpp"

namespace recon::cuda {
namespace {

/// Consecutive rows of the matrix, and their own transpose.
class RowBlock {
 public:
  /// `offsets` are those of the block's rows and of the row after them.
  RowBlock(CsrMatrix& whole, Index first_row, std::span<const Index> offsets)
      : first_row_(first_row),
        offsets_(whole.offsets.device(), rebased(offsets)),
        transposed_offsets_(offsets_.device(), whole.width + 1),
        transposed_columns_(offsets_.device(), offsets.back() - offsets.front()),
        transposed_values_(offsets_.device(), transposed_columns_.size()),
        view_{std::int32_t(offsets.size() - 1),         std::int32_t(whole.width),
              std::int32_t(transposed_columns_.size()), offsets_.data(),
              whole.columns.data() + offsets.front(),   whole.values.data() + offsets.front()},
        forward_(offsets_.device(), view_),
        adjoint_(offsets_.device(), transposed_view()) {
    transpose(offsets_.device(), view_, transposed_view());
  }

  void forward(const float* x, float* y) { forward_(x, y + first_row_); }
  void adjoint(const float* y, float* x, float keep) { adjoint_(y + first_row_, x, keep); }

 private:
  static std::vector<std::int32_t> rebased(std::span<const Index> offsets) {
    std::vector<std::int32_t> local(offsets.size());
    std::ranges::transform(offsets, local.begin(), [&](Index at) { return at - offsets.front(); });
    return local;
  }

  CsrView transposed_view() {
    return {view_.width,
            view_.height,
            view_.entries,
            transposed_offsets_.data(),
            transposed_columns_.data(),
            transposed_values_.data()};
  }

  Index first_row_;
  Array<std::int32_t> offsets_;
  Array<std::int32_t> transposed_offsets_;
  Array<std::int32_t> transposed_columns_;
  Array<float> transposed_values_;
  CsrView view_;
  Spmv forward_;
  Spmv adjoint_;
};

class CusparseProducts final : public Products {
 public:
  CusparseProducts(CsrMatrix matrix, Index block_entries) : matrix_(std::move(matrix)) {
    const std::vector<Index> offsets = matrix_.offsets.to_host();
    for (auto first = offsets.begin(); *first < offsets.back();) {
      // Whole rows up to the limit, but at least one that has entries.
      const Index limit =
          std::max(*first + block_entries, *std::upper_bound(first, offsets.end(), *first));
      const auto end = std::upper_bound(first, offsets.end(), limit);
      blocks_.emplace_back(matrix_, first - offsets.begin(), std::span(first, end));
      first = end - 1;
    }
  }

  void forward(const float* x, float* y) override {
    if (blocks_.empty()) zero(y, matrix_.height());
    for (RowBlock& block : blocks_) block.forward(x, y);
  }

  void adjoint(const float* y, float* x) override {
    if (blocks_.empty()) zero(x, matrix_.width);
    for (RowBlock& block : blocks_) block.adjoint(y, x, &block == blocks_.data() ? 0 : 1);
  }

 private:
  void zero(float* values, Index count) const {
    cuda_runtime().zero(matrix_.offsets.device().index, values, count * sizeof(float));
  }

  CsrMatrix matrix_;
  std::vector<RowBlock> blocks_;
};

}  // namespace

std::unique_ptr<Products> sparse_products(CsrMatrix matrix, Index block_entries) {
  return std::make_unique<CusparseProducts>(std::move(matrix), block_entries);
}

}  // namespace recon::cuda
