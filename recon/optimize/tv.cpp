// Minimises  Σ huber(w·(A·x − data)) + penalty·Σ|∇x|  within bounds, by relaxed primal-dual
// iterations (Chambolle and Pock, Mathematical Programming 159, 2016) with a step for each voxel.
// Denoising costs little beside a projection, so each iteration takes many steps of it.

#include "kernels/solvers/tv.hpp"

#include "recon/optimize/iterations.hpp"
#include "recon/optimize/method.hpp"

namespace recon {
namespace {

constexpr int denoising_steps = 10;
constexpr double tolerance = 5e-3;

/// A weight so weak, and iterations so many, that an image fits all that the model can explain.
constexpr double probing_weight = 0.005;
constexpr int probing_iterations = 30;
constexpr int most_probes = 3;

/// Clustering is the squares of the groups' sums over those of the rows. Independent noise has 1 or
/// less. At the probing weight, exact data of fine anatomy reach 1.8, and waves start at 2.3.
constexpr double unclustered = 1.03;
constexpr double consistent_clustering = 1.7;
constexpr double erring_clustering = 2.3;

/// Of the penalty that keeps all noise out. Detail is worth some noise where the data hold both.
constexpr double detail_share = 0.4;

/// Beyond this an image is flat, however far the stated sigma exceeds its residual.
constexpr double strongest_weight = 100;

/// The penalty that a weight of 1 stands for.
double unit_penalty(const Grid& grid, const ProblemScales& scales) {
  return 1e-3 * scales.signal * scales.density * scales.length * grid.voxel_volume() /
         grid.shortest_side();
}

/// The penalty at which noise of unit size can no longer raise a feature as wide as a group of
/// rows.
double penalty_per_noise(const LinearProblem& problem, const ProblemScales& scales) {
  const Grid& grid = problem.grid;
  const double feature = problem.groups.width * scales.length;
  return 0.55 * std::sqrt(scales.density * std::pow(feature, 3 - grid.dimensions)) *
         grid.voxel_volume() / grid.shortest_side();
}

/// Without noise most rows fit exactly, and a threshold that followed them would pass off the rows
/// through small features as outliers. The data's size is no guide if those features are all there
/// is.
double least_threshold(const ProblemScales& scales, const SolverOptions& options) {
  return scales.weight * std::max(0.1 * scales.signal, options.negligible * scales.length);
}

double mean_side(const Grid& grid) { return std::pow(grid.voxel_volume(), 1.0 / grid.dimensions); }

/// Limits the steps of voxels that few rows or none pass: the denoising cannot follow long ones.
double least_curvature(const Grid& grid, const ProblemScales& scales) {
  const double of_one_row = scales.weight * scales.weight * mean_side(grid) * scales.length;
  return std::max(0.1 * scales.typical_curvature, 3 * of_one_row);
}

template <int Dimensions>
class TvSolver {
 public:
  TvSolver(const LinearProblem& problem, const ProblemScales& scales, const SolverOptions& options,
           Array<float> start)
      : problem_(problem),
        scales_(scales),
        options_(options),
        gradient_(problem.grid),
        // AᵀA's condition number is about a row's length in voxels.
        dual_step_(float((Dimensions == 2 ? 0.9 : 0.6) *
                         std::sqrt(mean_side(problem.grid) / scales.length))),
        image_(std::move(start)) {}

  Solution run() {
    over_voxels(tv::ChooseSteps<Dimensions>{gradient_, scales_.curvature.data(),
                                            float(least_curvature(problem_.grid, scales_)),
                                            dual_step_, steps_.data(), flux_steps_.data()});
    compare_with_data(1);
    Convergence convergence = iterate(options_);
    if (options_.weight || options_.earlier_weight || !options_.is_final ||
        clustering() < unclustered)
      return {std::move(image_), std::move(convergence)};

    // Neighbouring rows share a residual. Either the model errs, or the weight has blurred real
    // detail; a weak weight fits that detail, and leaves the errors.
    Solution strong{image_.clone(), std::move(convergence)};
    state_.upload(std::array{tv::TvState{.threshold = state_.fetch(0).threshold}});
    double erring = 0.5;
    // Thin layers grow back slowly, so an undecided probe goes on.
    for (int probe = 0; probe < most_probes && erring > 0 && erring < 1; ++probe) {
      iterate({.iterations = probing_iterations, .weight = probing_weight, .progress = [&](double) {
                 options_.progress(1);
               }});
      erring = (clustering() - consistent_clustering) / (erring_clustering - consistent_clustering);
    }
    if (erring >= 1) return strong;
    const double noise = std::sqrt(state_.fetch(0).row_sums[0] / scales_.rows);
    SolverOptions weak = options_;
    weak.earlier_weight =
        std::max(erring * strong.convergence.weight,
                 detail_share * noise * penalty_per_noise(problem_, scales_) / unit_);
    convergence = iterate(weak);
    return {std::move(image_), std::move(convergence)};
  }

 private:
  Convergence iterate(const SolverOptions& options) {
    Iterations iterations(problem_.matrix, scales_, options, tolerance);
    adapt(options, iterations.record());
    while (iterations.next(image_)) {
      problem_.matrix.apply_adjoint(projection_, target_);
      for_each(device_, image_.size(),
               tv::Descend{image_.data(), steps_.data(), relaxed_.data(), target_.data()});
      denoise();
      compare_with_data(tv::relaxation);
      adapt(options, iterations.record());
    }
    const tv::TvState state = state_.fetch(0);
    return iterations.history(
        {options.weight.value_or(state.penalty / unit_), state.penalty, state.threshold});
  }

  void sum_groups() {
    problem_.matrix.sum_over_rows(problem_.groups.count, problem_.groups.squared_sums(clipped_),
                                  &state_.data()->group_squares);
  }

  double clustering() {
    sum_groups();
    const tv::TvState state = state_.fetch(0);
    return state.row_sums[0] > 0 ? state.group_squares / state.row_sums[0] : 0;
  }

  template <class Body>
  void over_voxels(const Body& body) {
    for_each_voxel(device_, problem_.grid.size, body);
  }

  void denoise() {
    const tv::ApplyFlux<Dimensions> apply{gradient_,     state_.data(), target_.data(),
                                          steps_.data(), flux_.data(),  options_.bounds,
                                          image_.data()};
    over_voxels(apply);
    for (int step = 0; step < denoising_steps; ++step) {
      over_voxels(tv::UpdateFlux<Dimensions>{gradient_, state_.data(), image_.data(),
                                             flux_steps_.data(), flux_.data()});
      over_voxels(apply);
    }
  }

  void compare_with_data(float relax) {
    LinearOperator& matrix = problem_.matrix;
    matrix.apply(image_, projection_);
    matrix.sum_over_rows(
        matrix.rows(),
        tv::UpdateRows{state_.data(), problem_.data.data(), problem_.weights.data(), dual_step_,
                       relax, projection_.data(), residual_.data(), dual_.data(), clipped_.data()},
        state_.data()->row_sums);
  }

  /// The threshold and the penalty follow the residual down, and settle with it.
  void adapt(const SolverOptions& options, Record* record) {
    tv::TvState* const state = state_.data();
    if (!options.weight) sum_groups();
    over_voxels(tv::GradientLengths<Dimensions>{gradient_, image_.data(), target_.data()});
    if (options_.background > 0)
      reduce<Largest>(device_, image_.size(),
                      tv::Contrasts{image_.data(), float(options_.background)}, &state->contrast);
    reduce(device_, target_.size(), Values{target_.data()}, &state->variation);

    for_each(device_, 1,
             tv::Adapt{.rows = scales_.rows,
                       .sigma = options.sigma,
                       .least_threshold = least_threshold(scales_, options_),
                       .penalty_per_noise = penalty_per_noise(problem_, scales_),
                       .most_for_shared_noise = options.most_weight * unit_,
                       .most_for_noise = options.earlier_weight.value_or(INFINITY) * unit_,
                       .unit_penalty = unit_,
                       .most_for_sigma = strongest_weight * unit_,
                       .fixed_penalty = options.weight ? *options.weight * unit_ : -1,
                       .state = state,
                       .record = record});
  }

  [[nodiscard]] Array<float> per_voxel(int count = 1) const {
    return Array<float>::zeros(device_, count * problem_.matrix.columns());
  }
  [[nodiscard]] Array<float> per_row() const {
    return Array<float>::zeros(device_, problem_.matrix.rows());
  }

  const LinearProblem& problem_;
  const ProblemScales& scales_;
  const SolverOptions& options_;
  Device device_ = problem_.matrix.device();
  double unit_ = unit_penalty(problem_.grid, scales_);
  Gradient<Dimensions> gradient_;
  float dual_step_;
  Array<tv::TvState> state_{
      device_,
      std::array{tv::TvState{.threshold = float(50 * least_threshold(scales_, options_))}}};

  Array<float> image_;
  Array<float> relaxed_ = image_.clone();
  Array<float> target_ = per_voxel();
  Array<float> steps_ = per_voxel();
  Array<float> flux_steps_ = per_voxel();
  Array<float> flux_ = per_voxel(Dimensions);

  Array<float> projection_ = per_row();
  Array<float> residual_ = per_row();
  Array<float> dual_ = per_row();
  Array<float> clipped_ = per_row();
};

Solution solve_tv(const LinearProblem& problem, const ProblemScales& scales,
                  const SolverOptions& options, Array<float> image) {
  return problem.grid.dimensions == 2
             ? TvSolver<2>(problem, scales, options, std::move(image)).run()
             : TvSolver<3>(problem, scales, options, std::move(image)).run();
}

}  // namespace

extern const Method tv_method{"tv", solve_tv, [](double scatter) { return 8 * scatter; }, true};

}  // namespace recon
