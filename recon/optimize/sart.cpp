// SART, with all rows in one subset: Andersen and Kak, Ultrasonic Imaging 6(1), 1984. It has no
// penalty; stopping early keeps the noise out.

#include "kernels/solvers/sart.hpp"

#include "recon/optimize/iterations.hpp"
#include "recon/optimize/method.hpp"

namespace recon {
namespace {

Solution solve_sart(const LinearProblem& problem, const ProblemScales& scales,
                    const SolverOptions& options, Array<float> image) {
  // Where views are missing, as in a bowl, the broad shape converges slowly. A coarse start can
  // afford to wait for it, while a fine grid would meanwhile fill with noise.
  const double tolerance = options.is_final ? 3e-2 : 1e-3;
  // Otherwise a voxel that one row grazes takes on all of that row's noise.
  // Nor may a row that only clips a corner put all of its error there.
  const auto least_length = float(0.25 * scales.length);
  const auto least_coverage = float(0.25 * scales.density * problem.grid.voxel_volume());
  LinearOperator& matrix = problem.matrix;
  Array<float> correction(matrix.device(), matrix.rows());
  Array<float> back_projection(matrix.device(), matrix.columns());
  Array<float> coverage(matrix.device(), matrix.columns());
  correction.assign(problem.weights);
  for_each(matrix.device(), matrix.rows(), Weigh{problem.weights.data(), correction.data()});
  matrix.apply_adjoint(correction, coverage);

  Iterations iterations(matrix, scales, options, tolerance);
  const auto compare_with_data = [&] {
    matrix.apply(image, correction);
    matrix.sum_over_rows(matrix.rows(),
                         sart::Correction{problem.data.data(), problem.weights.data(),
                                          scales.lengths.data(), least_length, correction.data()},
                         iterations.record()->data());
  };

  compare_with_data();
  while (iterations.next(image)) {
    matrix.apply_adjoint(correction, back_projection);
    for_each(matrix.device(), image.size(),
             sart::Correct{back_projection.data(), coverage.data(), least_coverage, options.bounds,
                           image.data()});
    compare_with_data();
  }
  return {std::move(image), iterations.history({})};
}

}  // namespace

extern const Method sart_method{"sart", solve_sart, nullptr, true};

}  // namespace recon
