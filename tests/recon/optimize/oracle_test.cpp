#include <Eigen/Cholesky>

#include "recon/optimize/solver.hpp"
#include "recon/rays/bundles.hpp"
#include "recon/rays/ray_operator.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/rays.hpp"

namespace recon::testing {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

RECON_DEVICE_SUITE(Solvers);

/// A small weighted problem with unequal voxels, also as dense matrices in double precision.
struct Dense {
  Device device;
  Grid grid;
  RaySet rays;
  MatrixXd a;
  MatrixXd gradient;  // the rows of voxel i are dimensions·i onwards
  VectorXd data;
  VectorXd weights;

  Dense(Device on, int dimensions) : device(on) {
    std::mt19937 random(dimensions);
    grid = dimensions == 2 ? Grid{2, {7, 5, 1}, {1e-3, 1.5e-3, 1}}
                           : Grid{3, {4, 3, 3}, {2e-3, 1e-3, 1.5e-3}};
    rays = random_rays(random, grid, 60, 200);
    const HostMatrix matrix = system_matrix(cpu, rays, grid, "siddon");
    a = MatrixXd::Zero(rays.size(), grid.voxels());
    for (Index row = 0; row < a.rows(); ++row) {
      for (Index i = matrix.indptr[row]; i < matrix.indptr[row + 1]; ++i) {
        a(row, matrix.indices[i]) = matrix.data[i];
      }
    }
    gradient = MatrixXd::Zero(dimensions * a.cols(), a.cols());
    for (int axis = 0, stride = 1; axis < dimensions; stride *= grid.size[axis++]) {
      for (int i = 0; i < a.cols(); ++i) {
        if (i / stride % grid.size[axis] + 1 == grid.size[axis]) continue;
        gradient(dimensions * i + axis, i) = -1e-3 / grid.spacing[axis];
        gradient(dimensions * i + axis, i + stride) = 1e-3 / grid.spacing[axis];
      }
    }
    std::normal_distribution<double> normal;
    data.resize(a.rows());
    weights.resize(a.rows());
    for (Index i = 0; i < a.rows(); ++i) {
      const double error = (i % 17 == 0 ? 5e-3 : 2e-4) * normal(random);
      data[i] = a.row(i).head(a.cols() / 2).sum() + error;
      weights[i] = i % 11 == 0 ? 0 : 0.5 + double(i % 3) / 2;
    }
  }

  [[nodiscard]] Array<float> upload(const VectorXd& values) const {
    return {device, std::vector<float>(values.begin(), values.end())};
  }

  std::pair<VectorXd, Convergence> solved(const char* method, const SolverOptions& options) const {
    const auto matrix = ray_operator(device, rays, grid, {"siddon"});
    const Solution solution =
        solve(method,
              {*matrix, grid, upload(data), upload(weights), row_groups(bundle_rays(device, rays))},
              options);
    const std::vector<float> image = solution.image.to_host();
    return {Eigen::VectorXf::Map(image.data(), a.cols()).cast<double>(), solution.convergence};
  }

  [[nodiscard]] double rms_residual(const VectorXd& x) const {
    const VectorXd used = (weights.array() > 0).cast<double>();
    const double rows = used.dot((a.rowwise().sum().array() > 0).cast<double>().matrix());
    return used.cwiseProduct(a * x - data).norm() / std::sqrt(rows);
  }

  /// By reweighted least squares, with a steep quadratic wall beyond the bounds.
  [[nodiscard]] VectorXd minimise_tv(const Convergence& terms, Bounds bounds) const {
    const MatrixXd wa = weights.asDiagonal() * a;
    const VectorXd wb = weights.cwiseProduct(data);
    VectorXd x = VectorXd::Zero(a.cols());
    for (int pass = 0; pass < 100; ++pass) {
      const VectorXd trust = (terms.threshold / (wa * x - wb).array().abs()).min(1);
      const VectorXd slopes = gradient * x;
      VectorXd stiffness(slopes.size());
      for (Index i = 0; i < slopes.size(); ++i) {
        const double length = slopes.segment(i - i % grid.dimensions, grid.dimensions).norm();
        stiffness[i] = terms.penalty / std::hypot(length, std::max(1e-5, std::pow(0.7, pass)));
      }
      const VectorXd nearest = x.cwiseMax(bounds.lower).cwiseMin(bounds.upper);
      const VectorXd wall = (x.array() != nearest.array()).cast<double>();
      MatrixXd normal = wa.transpose() * trust.asDiagonal() * wa +
                        gradient.transpose() * stiffness.asDiagonal() * gradient;
      normal.diagonal() += wall;
      x = normal.llt().solve(wa.transpose() * trust.cwiseProduct(wb) + wall.cwiseProduct(nearest));
    }
    return x;
  }
};

TEST_P(Solvers, LsqrSolvesTheNormalEquations) {
  for (const int dimensions : {2, 3}) {
    const Dense problem(GetParam(), dimensions);
    const Array<float> start = problem.upload(VectorXd::LinSpaced(problem.a.cols(), -1, 1));
    for (const double weight : {0.0, 1e3}) {
      const auto [x, convergence] =
          problem.solved("lsqr", {.iterations = 150, .weight = weight, .start = &start});
      const MatrixXd wa = problem.weights.asDiagonal() * problem.a;
      const MatrixXd normal = wa.transpose() * wa +
                              convergence.penalty * problem.gradient.transpose() * problem.gradient;
      const VectorXd best =
          normal.llt().solve(wa.transpose() * problem.weights.cwiseProduct(problem.data));
      EXPECT_EQ(convergence.penalty > 0, weight > 0);
      EXPECT_LT((x - best).norm(), 1e-3 * best.norm());
      ASSERT_EQ(convergence.residual.size(), 150);
      EXPECT_NEAR(convergence.residual.back(), problem.rms_residual(best), 1e-6);
    }
  }
}

TEST_P(Solvers, SartFollowsItsFormula) {
  for (const int dimensions : {2, 3}) {
    const Dense problem(GetParam(), dimensions);
    const auto [x, convergence] = problem.solved("sart", {.iterations = 12, .bounds = {0, 0.9}});
    const VectorXd trust = problem.weights.cwiseAbs2();
    const VectorXd lengths = problem.a.rowwise().sum().cwiseMax(1e-30);
    const VectorXd coverage = problem.a.transpose() * trust;
    const VectorXd used = (problem.weights.array() > 0 && lengths.array() > 1e-20).cast<double>();
    const VectorXd sizes = used.cwiseProduct(problem.data.cwiseAbs());
    const VectorXd metres = problem.a.transpose() * used;
    const double least_coverage = 0.25 * std::pow(sizes.dot(problem.weights) / sizes.sum(), 2) *
                                  metres.squaredNorm() / metres.sum();
    VectorXd want = VectorXd::Zero(x.size());
    for (int i = 0; i < 12; ++i) {
      const VectorXd per_length =
          (problem.data - problem.a * want)
              .cwiseQuotient(lengths.cwiseMax(0.25 * lengths.dot(used) / used.sum()));
      want += (problem.a.transpose() * trust.cwiseProduct(per_length))
                  .cwiseQuotient(coverage.cwiseMax(least_coverage));
      want = want.cwiseMax(0).cwiseMin(0.9);
    }
    EXPECT_LT((x - want).norm(), 1e-5 * want.norm());
    EXPECT_NEAR(convergence.residual.back(), problem.rms_residual(want), 1e-7);
  }
}

TEST_P(Solvers, TvReachesTheMinimumOfItsObjective) {
  for (const int dimensions : {2, 3}) {
    const Dense problem(GetParam(), dimensions);
    for (const SolverOptions& options :
         {SolverOptions{.iterations = 300}, SolverOptions{.iterations = 300, .weight = 0},
          SolverOptions{.iterations = 300, .weight = 3, .bounds = {0.1, 0.8}}}) {
      const auto [x, convergence] = problem.solved("tv", options);
      const VectorXd best = problem.minimise_tv(convergence, options.bounds);
      EXPECT_LT((x - best).norm(), 5e-3 * best.norm());
      EXPECT_GE(x.minCoeff(), options.bounds.lower);
      EXPECT_LE(x.maxCoeff(), options.bounds.upper);
      EXPECT_NEAR(convergence.residual.back(), problem.rms_residual(x), 1e-7);
    }
  }
}

TEST_P(Solvers, ZeroDataGiveAZeroImage) {
  Dense problem(GetParam(), 2);
  problem.data.setZero();
  for (const std::string& method : solver_names()) {
    EXPECT_EQ(problem.solved(method.c_str(), {}).first.norm(), 0) << method;
  }
}

}  // namespace
}  // namespace recon::testing
