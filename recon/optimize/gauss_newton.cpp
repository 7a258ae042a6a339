#include "recon/optimize/gauss_newton.hpp"

#include <algorithm>
#include <cmath>

namespace recon {

namespace {

constexpr int most_steps = 10;

/// Steps end when one changes the image by less than this share of its size.
constexpr double tolerance = 0.02;

/// The regulariser may trade this much misfit for a plainer image.
constexpr double allowed_rise = 1.01;

/// Of a full step. One that would have to be shorter is not taken.
constexpr float shortest_stride = 0.25F;

LinearProblem linearised(const Objective& objective) {
  if (const auto problem = objective.linearisation()) return *problem;
  throw Error("Gauss-Newton needs an objective with a linearisation");
}

/// From one image to another, relative to its size, where the rows reach.
double change(const LinearProblem& problem, Array<float> from, const Array<float>& to,
              double scale) {
  Array<float> coverage(to.device(), to.size());
  problem.matrix.apply_adjoint(problem.weights, coverage);
  const auto sums = problem.matrix.fetch_sum(
      to.size(), MeasureChange{to.data(), coverage.data(), float(scale), from.data()});
  return sums[0] > 0 ? std::sqrt(sums[0] / sums[1]) : 0;
}

}  // namespace

std::vector<double> GaussNewton::improve(Objective& objective, Solution& solution,
                                         SolverOptions options) const {
  std::vector<double> values{objective.value(solution.image)};
  const auto progress = options.progress;
  float stride = 1;
  for (int step = 0; step < steps.value_or(most_steps); ++step) {
    // Each step is taken to leave two thirds of the way that remains.
    options.progress = [&](double part) { progress(1 - std::pow(2.0 / 3, step + part)); };
    options.start = &solution.image;
    // A better linearisation can only lessen the model's error, and so the weight that it calls
    // for.
    options.earlier_weight =
        std::min(options.earlier_weight.value_or(INFINITY), solution.convergence.weight);
    Solution next = solve(method, linearised(objective), options);

    const auto value_at = [&](float share) {
      for_each(next.image.device(), next.image.size(),
               Mix{share, 1 - share, solution.image.data(), next.image.data()});
      return objective.value(next.image);
    };
    const double limit = allowed_rise * std::ranges::min(values);
    // A step that overshoots once would do so again, so the stride stays short.
    double value = value_at(stride);
    for (; value > limit && stride > shortest_stride; stride /= 2) value = value_at(0.5F);
    if (!(value <= limit)) {
      objective.value(solution.image);
      break;
    }
    values.push_back(value);
    std::swap(solution, next);
    if (!steps &&
        change(linearised(objective), std::move(next.image), solution.image, scale) < tolerance)
      break;
  }
  return values;
}

}  // namespace recon
