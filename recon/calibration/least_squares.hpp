#pragma once

#include <memory>
#include <span>
#include <vector>

namespace recon {

/// A matrix with the same number of entries, of about unit size, in every row, by ascending column.
struct SparseRows {
  int per_row = 0;
  std::vector<int> columns;
  std::vector<double> values;
  int block = 1;  ///< this many consecutive unknowns belong together
  int blocks = 0;

  void add(int column, double value) {
    columns.push_back(column);
    values.push_back(value);
  }
};

/// Weighted least squares by conjugate gradients, preconditioned block by block. What the rows
/// leave undetermined stays near zero.
class LeastSquares {
 public:
  explicit LeastSquares(const SparseRows& rows);
  ~LeastSquares();

  /// Stops when the gradient has fallen to `tolerance` of its first size.
  [[nodiscard]] std::vector<double> solve(std::span<const double> data,
                                          std::span<const double> weights, double tolerance) const;

 private:
  struct Matrices;
  std::unique_ptr<Matrices> matrices_;
};

}  // namespace recon
