#include "recon/calibration/water_rays.hpp"

#include <Eigen/Dense>

#include "recon/core/statistics.hpp"

namespace recon {

namespace {

constexpr Index fewest_rays = 16;

/// Of the longest ray. Shorter ones are in the near field, and in the crosstalk.
constexpr double shortest_share = 0.25;

/// In standard errors: how far a group of rays may lie off the line of those further out.
constexpr double most_misfit = 4;

/// Of the values. Exact data on rays of one length would otherwise seem to fix a slope.
constexpr double rounding = 1e-4;

struct Regression {
  Eigen::Vector3d x = Eigen::Vector3d::Zero();
  Eigen::Matrix3d covariance;
  double scatter = 0;

  /// Iteratively reweighted least squares, for columns of about unit size. What they leave
  /// undetermined gets a huge variance.
  Regression(const Eigen::MatrixX3d& columns, const Eigen::VectorXd& values, double least_scatter) {
    x[0] = median({values.begin(), values.end()});
    for (int round = 0; round < 6; ++round) {
      const Eigen::VectorXd residuals = values - columns * x;
      scatter =
          std::max(least_scatter, robust_scatter(std::span(residuals.data(), residuals.size())));
      // At first only gross errors count as outliers, or a bare majority would outvote a slope.
      const double width = round < 2 ? std::max(scatter, residuals.cwiseAbs().mean()) : scatter;
      const auto weight = [&](double residual) { return robust_weight(residual, width); };
      const Eigen::MatrixX3d weighted = residuals.unaryExpr(weight).eval().asDiagonal() * columns;
      Eigen::Matrix3d normal = weighted.transpose().lazyProduct(columns);
      normal.diagonal().tail<2>().array() += 1e-13 * normal(0, 0);
      covariance = normal.ldlt().solve(Eigen::Matrix3d::Identity());
      x += covariance * (weighted.transpose() * residuals);
    }
    covariance *= scatter * scatter;
  }
};

}  // namespace

WaterRays::WaterRays(const RaySet& rays, std::span<const double> times, double tolerance) {
  const RayStatistics whole = ray_statistics(rays);
  std::vector<double> distances(rays.size());
  std::vector<double> ends;
  for (const Index row : spread_indices(rays.size(), 16384)) {
    if (!(rays.length(row) > shortest_share * whole.longest)) continue;
    const Point way = rays.to(row) - rays.from(row);
    const Point off = whole.box.middle() - rays.from(row);
    distances[row] = norm(off - dot(off, way) / dot(way, way) * way);
    ends.push_back(norm(off));
    rows_.push_back(row);
  }
  if (std::ssize(rows_) < 2 * fewest_rays) rows_.clear();
  if (rows_.empty()) return;
  std::ranges::stable_sort(rows_, std::greater{}, [&](Index row) { return distances[row]; });
  const Index all = std::ssize(rows_);
  Eigen::MatrixX3d columns(all, 3);
  for (Index i = 0; i < all; ++i) columns.row(i) << 1, rays.length(rows_[i]) / whole.longest, 0;
  const Eigen::VectorXd values = Eigen::VectorXd::Map(times.data(), std::ssize(times))(rows_);

  // Groups of rays are added, from the outside in, while their median lies on the line so far.
  Index count = std::max(fewest_rays, all / 100);
  const auto fit_so_far = [&] {
    return Regression(columns.topRows(count), values.head(count), tolerance / 10);
  };
  Regression line = fit_so_far();
  while (count < all) {
    const Index more = std::min(all - count, std::max(fewest_rays, count / 4));
    const Eigen::VectorXd misses =
        values.segment(count, more) - columns.middleRows(count, more) * line.x;
    const Eigen::Vector3d middle = columns.middleRows(count, more).colwise().mean();
    const double variance = middle.dot(line.covariance * middle) +
                            std::numbers::pi / 2 * line.scatter * line.scatter / double(more);
    if (std::abs(median({misses.begin(), misses.end()})) >
        most_misfit * std::sqrt(variance) + std::max(tolerance, line.scatter / 2))
      break;
    count += more;
    line = fit_so_far();
  }
  // The last group may reach into the object.
  const auto is_off = [&](Index i) {
    return std::abs(values[i] - columns.row(i).dot(line.x)) > 2 * line.scatter;
  };
  while (count > fewest_rays && (is_off(count - 1) || is_off(count - 2))) --count;
  rows_.resize(count);
  // The layer's ball ends midway between the outermost ray and the elements.
  const double outermost = distances[rows_[0]];
  const double radius = (outermost + std::max(median(ends), 1.05 * outermost)) / 2;
  for (const Index row : rows_) {
    lengths_.push_back(rays.length(row));
    chords_.push_back(std::sqrt(1 - std::pow(distances[row] / radius, 2)));
  }
}

WaterLine WaterRays::fit(std::span<const double> values, double (*trend)(double),
                         bool layer) const {
  Eigen::MatrixX3d columns(rows_.size(), 3);
  Eigen::VectorXd known(rows_.size());
  Index count = 0;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    columns.row(count) << 1, trend != nullptr ? trend(lengths_[i]) : 0, layer ? chords_[i] : 0;
    known[count] = values[rows_[i]];
    count += Index(std::isfinite(known[count]));
  }
  if (count < fewest_rays) return {};
  const double unit = columns.col(1).head(count).cwiseAbs().maxCoeff() + 1e-30;
  columns.col(1).head(count) /= unit;
  const Regression line(columns.topRows(count), known.head(count),
                        rounding * known.head(count).cwiseAbs().mean() + 1e-30);
  return {line.x[0], line.x[1] / unit, std::sqrt(line.covariance(0, 0)), line.scatter};
}

WaterLines WaterRays::lines(std::span<const double> values) const {
  return {fit(values, nullptr), fit(values, by_length), fit(values, nullptr, true),
          fit(values, by_length, true)};
}

}  // namespace recon
