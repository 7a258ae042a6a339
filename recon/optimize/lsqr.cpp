// Minimises  ‖W·(A·x − data)‖² + smoothing²·‖∇x‖²  by LSQR on scaled columns: Paige and Saunders,
// ACM Transactions on Mathematical Software 8(1), 1982.

#include "kernels/solvers/lsqr.hpp"

#include "recon/optimize/iterations.hpp"
#include "recon/optimize/method.hpp"

namespace recon {
namespace {

constexpr double tolerance = 1e-3;

/// A weight of w³ smooths over about w% of a row's length.
constexpr double unit_width = 0.01;
constexpr double width_per_uncertainty = 0.2;

template <int Dimensions>
class LsqrSolver {
 public:
  LsqrSolver(const LinearProblem& problem, const ProblemScales& scales, Array<float> start)
      : problem_(problem), scales_(scales), gradient_(problem.grid), image_(std::move(start)) {}

  Solution run(const SolverOptions& options) {
    double weight = options.weight.value_or(1);
    // A fixed length, since rounding moves the point where LSQR converges, and the weight with it.
    const Extent size = problem_.grid.size;
    const SolverOptions short_run{.iterations =
                                      int(2 * std::sqrt(std::max({size.x, size.y, size.z}))) + 4};
    for (int pilot = 0; pilot < 2 && !options.weight; ++pilot) {
      minimise(weight, short_run);
      weight = weight_for_residual(options.sigma);
    }
    Convergence convergence = minimise(weight, options);
    for_each(device_, image_.size(), Confine{options.bounds, image_.data()});
    return {std::move(image_), std::move(convergence)};
  }

 private:
  Convergence minimise(double weight, const SolverOptions& options) {
    const Grid& grid = problem_.grid;
    const double width = unit_width * scales_.length;
    const auto smoothing =
        float(std::sqrt(weight * scales_.density * std::pow(width, 3) * grid.voxel_volume()) /
              grid.shortest_side());
    LinearOperator& matrix = problem_.matrix;
    lsqr::LsqrState* const state = state_.data();

    for (Array<float>* array : {&row_u_, &row_direction_, &gradient_u_, &v_, &direction_})
      array->zero();
    state_.zero();
    scale_columns(smoothing);

    matrix.apply(image_, residual_);
    for_each(device_, matrix.rows(), Residual{problem_.data.data(), residual_.data()});
    next_u(residual_, image_, -smoothing);
    next_v_and_advance(smoothing, true);

    Iterations iterations(matrix, scales_, options, tolerance);
    while (iterations.next(image_)) {
      matrix.apply(scaled_v_, projection_);
      next_u(projection_, scaled_v_, smoothing);
      next_v_and_advance(smoothing, false);
      matrix.sum_over_rows(matrix.rows(),
                           lsqr::FollowResidual{state, projection_.data(), problem_.weights.data(),
                                                row_direction_.data(), residual_.data()},
                           &state->squared_residual);
      for_each(device_, 1, lsqr::Report{state, iterations.record()});
    }
    return iterations.history({weight, smoothing * smoothing});
  }

  void scale_columns(float smoothing) {
    // Without smoothing, a voxel that one row grazes would take on all of that row's noise.
    const auto least = float(0.1 * scales_.typical_curvature);
    const float of_smoothing = 4 * gradient_.stiffness() * smoothing * smoothing;
    for_each(device_, column_scales_.size(),
             lsqr::ScaleColumns{scales_.curvature.data(), std::max(of_smoothing, least),
                                column_scales_.data()});
  }

  void next_u(const Array<float>& projection, const Array<float>& image, float smoothing) {
    lsqr::LsqrState* const state = state_.data();
    problem_.matrix.sum_over_rows(projection.size(),
                                  lsqr::NextRowU{state, projection.data(), problem_.weights.data(),
                                                 row_u_.data(), weighted_u_.data()},
                                  &state->u_squares[0]);
    for_each_voxel(device_, problem_.grid.size,
                   lsqr::NextGradientU<Dimensions>{gradient_, state, image.data(), smoothing,
                                                   gradient_u_.data()});
    reduce(device_, gradient_u_.size(), Squares{gradient_u_.data()}, &state->u_squares[1]);
    for_each(device_, 1, lsqr::TakeBeta{state});
  }

  void next_v_and_advance(float smoothing, bool start) {
    lsqr::LsqrState* const state = state_.data();
    problem_.matrix.apply_adjoint(weighted_u_, back_projection_);
    for_each_voxel(
        device_, problem_.grid.size,
        lsqr::NextV<Dimensions>{gradient_, state, back_projection_.data(), gradient_u_.data(),
                                smoothing, column_scales_.data(), v_.data()});
    reduce(device_, v_.size(), Squares{v_.data()}, &state->v_squares);
    for_each(device_, 1, lsqr::Rotate{state, start});
    for_each(device_, v_.size(),
             lsqr::Advance{state, column_scales_.data(), v_.data(), scaled_v_.data(),
                           direction_.data(), image_.data()});
  }

  /// Smooths over the width at which the blur of edges and the noise that remains are in balance.
  double weight_for_residual(double sigma) {
    LinearOperator& matrix = problem_.matrix;
    for_each(device_, matrix.rows(), Weigh{problem_.weights.data(), residual_.data()});
    Array<double> sums(device_, 2);
    matrix.sum_over_rows(matrix.rows(), Squares{residual_.data()}, sums.data());
    matrix.sum_over_rows(problem_.groups.count, problem_.groups.squared_sums(residual_),
                         sums.data() + 1);
    const ResidualNoise noise(sums.fetch(0), sums.fetch(1), scales_.rows);
    const double rows_across = scales_.density * std::pow(scales_.length, Dimensions - 1);
    const double uncertainty = std::max(noise.independent + noise.shared, sigma * sigma) /
                               (rows_across * std::pow(scales_.signal, 2));
    return std::pow(
        width_per_uncertainty * std::pow(uncertainty, 1.0 / (Dimensions + 2)) / unit_width, 3);
  }

  const LinearProblem& problem_;
  const ProblemScales& scales_;
  Device device_ = problem_.matrix.device();
  Gradient<Dimensions> gradient_;
  Array<lsqr::LsqrState> state_{device_, 1};

  Array<float> image_;
  Array<float> v_{device_, image_.size()};
  Array<float> column_scales_{device_, image_.size()};
  Array<float> scaled_v_{device_, image_.size()};
  Array<float> direction_{device_, image_.size()};
  Array<float> back_projection_{device_, image_.size()};
  Array<float> gradient_u_{device_, Dimensions* image_.size()};

  Array<float> projection_{device_, problem_.matrix.rows()};
  Array<float> row_u_{device_, projection_.size()};
  Array<float> weighted_u_{device_, projection_.size()};
  Array<float> row_direction_{device_, projection_.size()};
  Array<float> residual_{device_, projection_.size()};
};

Solution solve_lsqr(const LinearProblem& problem, const ProblemScales& scales,
                    const SolverOptions& options, Array<float> image) {
  return problem.grid.dimensions == 2
             ? LsqrSolver<2>(problem, scales, std::move(image)).run(options)
             : LsqrSolver<3>(problem, scales, std::move(image)).run(options);
}

}  // namespace

extern const Method lsqr_method{"lsqr", solve_lsqr,
                                [](double scatter) { return std::pow(15 * scatter, 3); }};

}  // namespace recon
