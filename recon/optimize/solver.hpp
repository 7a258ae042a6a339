#pragma once

#include <functional>
#include <optional>
#include <string>

#include "kernels/geometry/grid.hpp"
#include "kernels/solvers/common.hpp"
#include "recon/optimize/convergence.hpp"
#include "recon/optimize/linear_operator.hpp"

namespace recon {

/// Groups of rows that lie side by side, and so share the errors of the model.
struct RowGroups {
  Index count = 0;
  const std::int32_t* first_row = nullptr;  ///< on the device: count + 1 offsets into `rows`
  const std::int32_t* rows = nullptr;
  double width = 0;  ///< as a share of a row's sum

  [[nodiscard]] SquaredGroupSums squared_sums(const Array<float>& values) const {
    return {first_row, rows, values.data()};
  }
};

/// A·x ≈ data, for an image x on a grid. The entries of A are lengths, none negative.
struct LinearProblem {
  LinearOperator& matrix;
  Grid grid;
  const Array<float>& data;
  const Array<float>& weights;  ///< inverse standard deviations, typically 1; 0 drops a row
  RowGroups groups;
};

struct SolverOptions {
  std::optional<int> iterations;  ///< unset: until the image converges
  std::optional<double> weight;   ///< dimensionless; unset: chosen from the data
  Bounds bounds;
  double negligible = 0;  ///< a value of the image so faint that its projection is never an outlier
  double background = 0;  ///< what the image is the difference from, if the sum must be positive
  double sigma = 0;  ///< of a row of weight 1, if stated; the automatic weight never fits below it
  double most_weight = 1;  ///< that errors of the model may call for; noise may call for more
  /// An earlier solve's weight, for a better model of the same data. It is then the limit.
  std::optional<double> earlier_weight;
  bool is_final = true;                 ///< false for a solve that only finds the start of another
  double slack = 1;                     ///< above 1, an image counts as converged sooner
  const Array<float>* start = nullptr;  ///< null: zero
  std::function<void(double fraction)> progress = [](double) {};
};

struct Solution {
  Array<float> image;
  Convergence convergence;
};

std::vector<std::string> solver_names();

/// The memory that any of the solvers takes beside the operator: 12 floats a row and 14 a column.
inline double solver_bytes(double rows, double columns) { return 48 * rows + 56 * columns; }

Solution solve(std::string_view method, const LinearProblem& problem, const SolverOptions& options);

}  // namespace recon
