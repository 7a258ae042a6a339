#pragma once

#include <array>
#include <cmath>

namespace recon {

/// Linear least squares in N unknowns, a row at a time by Givens rotations (Gentleman 1973).
template <int N>
class SmallFit {
 public:
  /// Adds (weight·(row·x − target))² to what is minimised.
  void add(const std::array<double, N>& row, double target, double weight) {
    std::array<double, N + 1> rest{};
    for (int j = 0; j <= N; ++j) rest[j] = weight * (j < N ? row[j] : target);
    for (int i = 0; i < N; ++i) {
      const double length = std::sqrt(upper_[i][i] * upper_[i][i] + rest[i] * rest[i]);
      if (length == 0) continue;
      const double c = upper_[i][i] / length;
      const double s = rest[i] / length;
      for (int j = i; j <= N; ++j) {
        const double above = upper_[i][j];
        upper_[i][j] = c * above + s * rest[j];
        rest[j] = c * rest[j] - s * above;
      }
    }
    squares_ += rest[N] * rest[N];
  }

  [[nodiscard]] std::array<double, N> solution() const {
    std::array<double, N> x{};
    for (int i = N - 1; i >= 0; --i) {
      x[i] = upper_[i][N];
      for (int j = i + 1; j < N; ++j) x[i] -= upper_[i][j] * x[j];
      x[i] /= upper_[i][i];
    }
    return x;
  }

  /// The root of the sum of squares at the solution.
  [[nodiscard]] double residual() const { return std::sqrt(squares_); }

 private:
  std::array<std::array<double, N + 1>, N> upper_{};
  double squares_ = 0;
};

}  // namespace recon
