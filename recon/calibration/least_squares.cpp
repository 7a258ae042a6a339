#include "recon/calibration/least_squares.hpp"

#include <Eigen/Cholesky>
#include <Eigen/SparseCore>
#include <utility>

namespace recon {
namespace {

using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;
using Vector = Eigen::VectorXd;
using VectorView = Eigen::Map<const Vector>;

constexpr double ridge = 1e-5;
constexpr int most_iterations = 300;

}  // namespace

struct LeastSquares::Matrices {
  Sparse forward;
  Sparse transposed;  ///< stored, because Eigen multiplies in parallel only by rows
  int block;

  /// The inverses of the normal matrix's diagonal blocks, side by side.
  [[nodiscard]] Eigen::MatrixXd block_inverses(const VectorView& weights) const {
    Eigen::MatrixXd blocks = Eigen::MatrixXd::Zero(block, forward.cols());
    for (Eigen::Index row = 0; row < forward.rows(); ++row) {
      for (Sparse::InnerIterator a(forward, row); a; ++a) {
        const int first = a.index() / block * block;
        for (Sparse::InnerIterator b = a; b && b.index() < first + block; ++b) {
          blocks(b.index() - first, a.index()) += weights[row] * a.value() * b.value();
        }
      }
    }
    const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(block, block);
    for (Eigen::Index first = 0; first < blocks.cols(); first += block) {
      const Eigen::MatrixXd lower = blocks.middleCols(first, block) + 100 * ridge * identity;
      blocks.middleCols(first, block) = lower.llt().solve(identity);
    }
    return blocks;
  }
};

LeastSquares::LeastSquares(const SparseRows& rows) : matrices_(std::make_unique<Matrices>()) {
  const int count = int(rows.values.size()) / rows.per_row;
  std::vector<int> starts(count + 1);
  for (int row = 0; row <= count; ++row) starts[row] = row * rows.per_row;
  matrices_->forward =
      Eigen::Map<const Sparse>(count, Eigen::Index{rows.blocks} * rows.block, starts.back(),
                               starts.data(), rows.columns.data(), rows.values.data());
  matrices_->transposed = matrices_->forward.transpose();
  matrices_->block = rows.block;
}

LeastSquares::~LeastSquares() = default;

std::vector<double> LeastSquares::solve(std::span<const double> data,
                                        std::span<const double> weights, double tolerance) const {
  const auto& [forward, transposed, block] = *matrices_;
  const VectorView w(weights.data(), forward.rows());
  const Eigen::MatrixXd inverses = matrices_->block_inverses(w);

  Vector per_row = w.cwiseProduct(VectorView(data.data(), forward.rows()));
  Vector gradient = transposed * per_row;
  Vector x = Vector::Zero(forward.cols());
  Vector direction = x;
  Vector scaled = x;
  double goal = 0;
  double previous = INFINITY;
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    for (Eigen::Index k = 0; k < x.size(); ++k) {
      scaled[k] = inverses.col(k).dot(gradient.segment(k / block * block, block));
    }
    const double size = gradient.dot(scaled);
    if (iteration == 0) goal = tolerance * tolerance * size;
    if (!(size > goal)) break;
    direction = scaled + size / std::exchange(previous, size) * direction;
    per_row.noalias() = forward * direction;
    per_row.array() *= w.array();
    const Vector image = transposed * per_row + ridge * direction;
    const double step = size / direction.dot(image);
    x += step * direction;
    gradient -= step * image;
  }
  return {x.begin(), x.end()};
}

}  // namespace recon
