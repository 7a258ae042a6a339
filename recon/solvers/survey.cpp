#include "recon/solvers/survey.hpp"

namespace recon {

Survey::Survey(const LinearProblem& problem)
    : lengths(problem.matrix.device(), problem.matrix.rows()),
      coverage(lengths.device(), problem.matrix.columns()),
      curvature(lengths.device(), problem.matrix.columns()) {
  LinearOperator& matrix = problem.matrix;
  const Device device = matrix.device();
  for_each(device, coverage.size(), Fill{1, coverage.data()});
  matrix.apply(coverage, lengths);

  constexpr double outlier_factor = 10;
  Array<float> marks(device, matrix.rows());
  Array<float> loads(device, matrix.rows());
  signal = INFINITY;
  for (int pass = 0; pass < 3; ++pass) {
    const auto sums = matrix.fetch_sum_over_rows(
        SurveyRows{problem.data.data(), problem.weights.data(), lengths.data(),
                   float(outlier_factor * signal), marks.data(), loads.data()});
    rows = sums[0];
    if (rows == 0) return;
    length = sums[1] / rows;
    signal = sums[2] / rows;
    weight = sums[3] / sums[2];
  }
  if (signal == 0) signal = weight = 1;  // any scale will do for data that are all zero
  matrix.apply_adjoint(loads, curvature);
  matrix.apply_adjoint(marks, coverage);
  const auto sums = fetch_sum(device, coverage.size(), ValuesAndSquares{coverage.data()});
  density = weight * weight * sums[1] / sums[0] / problem.grid.voxel_volume();
}

}  // namespace recon
