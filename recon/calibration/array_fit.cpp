#include "recon/calibration/array_fit.hpp"

#include <Eigen/Sparse>

#include "recon/core/random.hpp"
#include "recon/core/statistics.hpp"

namespace recon {
namespace {

/// Positions count as determined if their error is at most this many times one ray's, as a length.
constexpr double most_amplification = 2.5;
/// Relative to a typical ray; smaller corrections change no image.
constexpr double least_displacement = 2e-5;
/// In standard errors: how far the elements must move for that to count as more than noise.
constexpr double clear_displacement = 5;
constexpr int most_rounds = 5;

/// A column for each transducer, all in seconds: its shift along x, y and z, and its delay in each
/// role. One that both sends and receives has one column.
using Unknowns = Eigen::Matrix<double, 5, Eigen::Dynamic>;
using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;

/// A transducer's shift along its rays is much like a delay, so each column is solved as a block.
struct BlockJacobi : Eigen::IdentityPreconditioner {
  Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> blocks;

  [[nodiscard]] Eigen::VectorXd solve(const Eigen::VectorXd& b) const { return blocks.solve(b); }
};

/// The times' derivatives at the nominal positions serve for all rounds: shifts hardly turn a ray.
struct ArrayModel {
  std::array<Index, 2> first;  ///< each role's first column
  Index transducers;
  Sparse derivatives;
  Eigen::LeastSquaresConjugateGradient<Sparse, BlockJacobi> solver;

  ArrayModel(const ScanGeometry& geometry, std::span<const Link> links)
      : first{0, geometry.emitters == geometry.receivers ? 0 : std::ssize(geometry.emitters)},
        transducers(first[as_receiver] + std::ssize(geometry.receivers)) {
    std::array<Sparse, 2> by_role;
    for (const Role role : roles) {
      by_role[role].resize(std::ssize(links), 5 * transducers);
      by_role[role].reserve(Eigen::VectorXi::Constant(std::ssize(links), 4));
      for (Index row = 0; const auto& [at, pair, length] : links) {
        const Point way = geometry.receivers[pair.receiver] - geometry.emitters[pair.emitter];
        const Index x = 5 * (first[role] + element_of(pair, role));
        for (int axis = 0; axis < geometry.dimensions; ++axis)
          by_role[role].insert(row, x + axis) = (role == as_emitter ? -1 : 1) * way[axis] / length;
        by_role[role].insert(row++, x + 3 + Index{role}) = 1;
      }
    }
    derivatives = by_role[0] + by_role[1];
    constexpr double ridge = 1e-3;  // for the unknowns that no ray touches
    solver.preconditioner().blocks.setShift(ridge).compute(by_role[0].transpose() * by_role[0] +
                                                           by_role[1].transpose() * by_role[1]);
    solver.setMaxIterations(300);
  }

  /// Weighted least squares. What the rays leave undetermined stays near zero.
  Unknowns solve(const Eigen::VectorXd& times, const Eigen::VectorXd& weights) {
    const Sparse matrix = weights.cwiseSqrt().asDiagonal() * derivatives;
    const Eigen::VectorXd data = weights.cwiseSqrt().cwiseProduct(times);
    // A gradient far below that of noise is rounding, which would drive the undetermined unknowns.
    solver.setTolerance(1e-3 * std::max(1.0, data.norm() / (matrix.transpose() * data).norm()));
    const Eigen::VectorXd x = solver.compute(matrix).solve(data);
    return x.reshaped(5, transducers);
  }
};

double rms_shift(const Unknowns& x) { return x.topRows<3>().norm() / std::sqrt(double(x.cols())); }

}  // namespace

void calibrate_positions(const ScanGeometry& geometry, const LinkValues& times, double speed,
                         double scatter, Calibration& calibration) {
  const Index rows = std::ssize(times.links);
  const double negligible = least_displacement * crossing_time(times.links, speed);
  if (!(scatter > negligible / 4)) return;
  ArrayModel model(geometry, times.links);
  const Index delays = std::ssize(geometry.emitters) + std::ssize(geometry.receivers);
  if (rows < 2 * (geometry.dimensions * model.transducers + delays)) return;

  // How far the fit moves the elements along one axis when the times hold nothing but unit noise.
  Eigen::VectorXd residuals(rows);
  for (Index i = 0; i < rows; ++i) residuals[i] = Random(0, i).normal_pair()[0];
  const double amplification = rms_shift(model.solve(residuals, Eigen::VectorXd::Ones(rows))) /
                               std::sqrt(geometry.dimensions);
  if (amplification > most_amplification) {
    calibration.uncertainty = INFINITY;
    return;
  }

  // Gauss-Newton with Cauchy weights, until a step is well within the positions' error.
  ScanGeometry moved{.emitters = geometry.emitters, .receivers = geometry.receivers};
  ElementTerms fitted = calibration.delays;
  Unknowns total = Unknowns::Zero(5, model.transducers);
  double last_step = INFINITY;
  for (int round = 0;; ++round) {
    for (Index i = 0; i < rows; ++i) {
      const Pair pair = times.links[i].pair;
      residuals[i] = times.values[i] - moved.length(pair) / speed - fitted(pair);
    }
    scatter = robust_scatter(std::span(residuals.data(), rows));
    if (round == most_rounds || last_step < amplification * scatter / 2) break;
    // Exact data leave next to no scatter, which would make outliers of links that converge late.
    const auto weight = [&](double r) { return robust_weight(r, std::max(scatter, negligible)); };
    const Unknowns step = model.solve(residuals, residuals.unaryExpr(weight));
    total += step;
    last_step = rms_shift(step);
    for (const Role role : roles) {
      std::vector<Point>& points = of_role(moved, role);
      const Unknowns own = step.middleCols(model.first[role], std::ssize(points));
      const double mean_delay = own.row(3 + Index{role}).mean();
      fitted.constant += mean_delay;
      for (Index k = 0; k < own.cols(); ++k) {
        points[k] = points[k] + speed * Point{own(0, k), own(1, k), own(2, k)};
        of_role(fitted, role)[k] += own(3 + Index{role}, k) - mean_delay;
      }
    }
  }

  calibration.uncertainty = speed * amplification * scatter;
  if (rms_shift(total) < std::max(clear_displacement * amplification * scatter, negligible)) return;
  calibration.delays = std::move(fitted);
  calibration.displacement = speed * rms_shift(total);
  calibration.emitters = std::move(moved.emitters);
  calibration.receivers = std::move(moved.receivers);
}

}  // namespace recon
