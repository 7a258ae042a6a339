#include "kernels/sparse/sparse.hpp"

#include <algorithm>

#include "kernels/cuda/cusparse.hpp"

namespace recon::cuda {
namespace {

/// Consecutive rows of a matrix, in arrays of their own, which are therefore aligned.
struct Rows {
  Index first = 0;
  Array<std::int32_t> offsets;
  Array<std::int32_t> columns;
  Array<float> values;
};

/// Takes over the array if the part is all of it.
template <class T>
Array<T> part_of(Array<T>& whole, Index first, Index end) {
  if (end - first == whole.size()) return std::move(whole);
  return Array<T>::borrow(whole.device(), whole.data() + first, end - first).clone();
}

/// Frees the matrix, so that it, its blocks and their transposes are never all held at once.
std::vector<Rows> split_rows(CsrMatrix&& given, Index block_entries) {
  CsrMatrix matrix = std::move(given);
  const std::vector<Index> offsets = matrix.offsets.to_host();
  std::vector<Rows> blocks;
  for (auto first = offsets.begin(); *first < offsets.back();) {
    // Whole rows up to the limit, but at least one that has entries.
    const Index limit =
        std::max(*first + block_entries, *std::upper_bound(first, offsets.end(), *first));
    const auto end = std::upper_bound(first, offsets.end(), limit);
    std::vector<std::int32_t> local(end - first);
    std::transform(first, end, local.begin(), [&](Index at) { return at - *first; });
    blocks.push_back({first - offsets.begin(),
                      {matrix.offsets.device(), local},
                      part_of(matrix.columns, *first, end[-1]),
                      part_of(matrix.values, *first, end[-1])});
    first = end - 1;
  }
  return blocks;
}

/// Such rows, and their own transpose.
class RowBlock {
 public:
  RowBlock(Rows rows, Index width)
      : rows_(std::move(rows)),
        transposed_offsets_(device(), width + 1),
        transposed_columns_(device(), rows_.values.size()),
        transposed_values_(device(), rows_.values.size()),
        view_{std::int32_t(rows_.offsets.size() - 1),
              std::int32_t(width),
              std::int32_t(rows_.values.size()),
              rows_.offsets.data(),
              rows_.columns.data(),
              rows_.values.data()},
        forward_(device(), view_),
        adjoint_(device(), transposed_view()) {
    transpose(device(), view_, transposed_view());
  }

  void forward(const float* x, float* y) { forward_(x, y + rows_.first); }
  void adjoint(const float* y, float* x, float keep) { adjoint_(y + rows_.first, x, keep); }

 private:
  [[nodiscard]] Device device() const { return rows_.offsets.device(); }

  CsrView transposed_view() {
    return {view_.width,
            view_.height,
            view_.entries,
            transposed_offsets_.data(),
            transposed_columns_.data(),
            transposed_values_.data()};
  }

  Rows rows_;
  Array<std::int32_t> transposed_offsets_;
  Array<std::int32_t> transposed_columns_;
  Array<float> transposed_values_;
  CsrView view_;
  Spmv forward_;
  Spmv adjoint_;
};

class CusparseProducts final : public Products {
 public:
  CusparseProducts(CsrMatrix matrix, Index block_entries)
      : device_(matrix.offsets.device()), height_(matrix.height()), width_(matrix.width) {
    for (Rows& rows : split_rows(std::move(matrix), block_entries))
      blocks_.emplace_back(std::move(rows), width_);
  }

  void forward(const float* x, float* y) override {
    if (blocks_.empty()) zero(y, height_);
    for (RowBlock& block : blocks_) block.forward(x, y);
  }

  void adjoint(const float* y, float* x) override {
    if (blocks_.empty()) zero(x, width_);
    for (RowBlock& block : blocks_) block.adjoint(y, x, &block == blocks_.data() ? 0 : 1);
  }

 private:
  void zero(float* values, Index count) const {
    cuda_runtime().zero(device_.index, values, count * sizeof(float));
  }

  Device device_;
  Index height_;
  Index width_;
  std::vector<RowBlock> blocks_;
};

}  // namespace

std::unique_ptr<Products> sparse_products(CsrMatrix matrix, Index block_entries) {
  return std::make_unique<CusparseProducts>(std::move(matrix), block_entries);
}

}  // namespace recon::cuda
