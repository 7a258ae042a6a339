#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "kernels/runtime/primitives.hpp"
#include "recon/rays/ray_operator.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/every.hpp"
#include "tests/support/rays.hpp"

namespace recon::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

RECON_DEVICE_SUITE(SystemMatrix);

constexpr double mm = 1e-3;
const Grid square{2, {4, 4, 1}, {mm, mm, 1}, {2 * mm, 2 * mm, 0}};

HostMatrix one_row(Device device, const Grid& grid, const char* model, Point from, Point to) {
  RaySet rays{.dimensions = grid.dimensions};
  add_ray(rays, mm * from, mm * to);
  return system_matrix(device, rays, grid, model);
}

double row_sum(const HostMatrix& matrix, Index row) {
  return std::accumulate(matrix.data.begin() + matrix.indptr[row],
                         matrix.data.begin() + matrix.indptr[row + 1], 0.0);
}

Grid unit_grid(int dimensions, Extent size) {
  const Point lengths = mm * Point{double(size.x), double(size.y), dimensions == 3 ? size.z : 0.0};
  return {dimensions, size, {mm, mm, dimensions == 3 ? mm : 1}, 0.5 * lengths};
}

Extent voxel_of(const Grid& grid, Point point) {
  Extent voxel;
  for (int axis = 0; axis < 3; ++axis) {
    const double at = (point[axis] - grid.corner()[axis]) / grid.spacing[axis];
    voxel.at(axis) = std::clamp(int(std::floor(at)), 0, grid.size[axis] - 1);
  }
  return voxel;
}

int column_of(const Grid& grid, Extent voxel) {
  return (voxel.z * grid.size.y + voxel.y) * grid.size.x + voxel.x;
}

/// The textbook way: sort the ray's crossings with every plane, and keep the pieces in the grid.
struct ExactRow {
  std::map<int, double> lengths;
  double total = 0;
  Point first, last;

  ExactRow(const Grid& grid, Point from, Point to) {
    std::vector<double> cuts{0, 1};
    for (int axis = 0; axis < grid.dimensions; ++axis) {
      for (int plane = 0; plane <= grid.size[axis]; ++plane) {
        const double at = grid.corner()[axis] + plane * grid.spacing[axis];
        cuts.push_back(std::clamp((at - from[axis]) / (to - from)[axis], 0.0, 1.0));
      }
    }
    std::ranges::sort(cuts);
    for (std::size_t i = 1; i < cuts.size(); ++i) {
      const Point middle = from + (cuts[i - 1] + cuts[i]) / 2 * (to - from);
      const Point off = (middle - grid.center) / grid.lengths();
      const double length = (cuts[i] - cuts[i - 1]) * norm(to - from);
      if (length == 0 || std::max({std::abs(off.x), std::abs(off.y), std::abs(off.z)}) > 0.5)
        continue;
      lengths[column_of(grid, voxel_of(grid, middle))] += length;
      if (total == 0) first = from + cuts[i - 1] * (to - from);
      last = from + cuts[i] * (to - from);
      total += length;
    }
  }
};

std::vector<int> bresenham_columns(const Grid& grid, Extent a, Extent b) {
  const Extent d = b - a;
  const Index n = std::max({std::abs(d.x), std::abs(d.y), std::abs(d.z), 1});
  std::vector<int> columns;
  for (Index k = 0; k < n; ++k) {
    Extent voxel = a;
    for (int axis = 0; axis < 3; ++axis) {
      voxel.at(axis) += (d[axis] < 0 ? -1 : 1) * int((2 * k * std::abs(d[axis]) + n - 1) / (2 * n));
    }
    columns.push_back(column_of(grid, voxel));
  }
  return columns;
}

template <class Check>
void for_random_rows(Device device, const char* model, const Check& check) {
  for (int seed = 0; seed < 16; ++seed) {
    std::mt19937 random(seed);
    const Grid grid = random_grid(random, 2 + seed % 2, seed < 6 ? 4 : 70);
    const RaySet rays = random_rays(random, grid, 40, 300);
    const HostMatrix matrix = system_matrix(device, rays, grid, model);
    ASSERT_EQ(std::ssize(matrix.indptr), rays.size() + 1);
    for (Index row = 0; row < rays.size() && !::testing::Test::HasFailure(); ++row) {
      SCOPED_TRACE(fmt::format("{}, seed {}, row {}", model, seed, row));
      check(grid, matrix, row, ExactRow(grid, rays.from(row), rays.to(row)));
    }
  }
}

TEST_P(SystemMatrix, BresenhamFollowsItsDocumentedExamples) {
  const Grid cube = unit_grid(3, {10, 10, 10});
  EXPECT_THAT(one_row(GetParam(), cube, "bresenham", {0.5, 0.5, 0.5}, {5.5, 2.5, 1.5}).indices,
              ElementsAre(0, 1, 12, 113, 124));
  const Grid flat = unit_grid(2, {10, 10, 1});
  EXPECT_THAT(one_row(GetParam(), flat, "bresenham", {0.5, 0.5}, {4.5, 2.5}).indices,
              ElementsAre(0, 1, 12, 13));
  const HostMatrix inside_one = one_row(GetParam(), flat, "bresenham", {1.2, 1.5}, {1.7, 1.5});
  EXPECT_THAT(inside_one.indices, ElementsAre(11));
  EXPECT_NEAR(inside_one.data[0], 0.5 * mm, 1e-9);
}

TEST_P(SystemMatrix, BresenhamMatchesIntegerArithmetic) {
  for_random_rows(
      GetParam(), "bresenham", [](auto& grid, auto& matrix, Index row, const auto& exact) {
        const std::vector columns(matrix.indices.begin() + matrix.indptr[row],
                                  matrix.indices.begin() + matrix.indptr[row + 1]);
        EXPECT_EQ(columns, exact.total == 0 ? std::vector<int>{}
                                            : bresenham_columns(grid, voxel_of(grid, exact.first),
                                                                voxel_of(grid, exact.last)));
      });
}

TEST_P(SystemMatrix, BresenhamIsExactOnTheLongestGrid) {
  const Grid grid = unit_grid(2, {32767, 32767, 1});
  for (const int rise : {1, 16383, 21845, 32765}) {
    EXPECT_EQ(one_row(GetParam(), grid, "bresenham", {32766.5, 0.5}, {0.5, rise + 0.5}).indices,
              bresenham_columns(grid, {32766, 0, 0}, {0, rise, 0}));
  }
}

TEST_P(SystemMatrix, SiddonGivesExactLengths) {
  for_random_rows(GetParam(), "siddon", [](auto&, auto& matrix, Index row, auto exact) {
    for (Index i = matrix.indptr[row]; i < matrix.indptr[row + 1]; ++i) {
      exact.lengths[matrix.indices[i]] -= matrix.data[i];
    }
    // Single precision blurs where a grazing ray crosses a boundary.
    for (const auto& [column, error] : exact.lengths) EXPECT_NEAR(error, 0, 2e-3 * mm) << column;
  });
}

TEST_P(SystemMatrix, JosephIntegratesALinearFieldExactly) {
  const Grid grid = unit_grid(3, {9, 8, 7});
  const auto field = [](Point p) { return 1 + 0.3 * p.x - 0.2 * p.y + 0.1 * p.z; };
  const Point from{1, 1.3, 5.2};
  const Point to{8, 6.4, 0.9};
  const HostMatrix row = one_row(GetParam(), grid, "joseph", from, to);
  double integral = 0;
  for (std::size_t i = 0; i < row.data.size(); ++i) {
    const Extent voxel{row.indices[i] % 9, row.indices[i] / 9 % 8, row.indices[i] / 72};
    integral += row.data[i] * field({voxel.x + 0.5, voxel.y + 0.5, voxel.z + 0.5});
  }
  EXPECT_NEAR(integral, mm * norm(to - from) * field(0.5 * (from + to)), 1e-8);
}

TEST_P(SystemMatrix, RowsSumToTheLengthInsideTheGrid) {
  for (const char* model : {"bresenham", "siddon", "joseph"}) {
    for_random_rows(GetParam(), model, [](auto& grid, auto& matrix, Index row, const auto& exact) {
      EXPECT_NEAR(row_sum(matrix, row), exact.total, 2e-6 * exact.total + 1e-9);
      for (Index i = matrix.indptr[row]; i < matrix.indptr[row + 1]; ++i) {
        ASSERT_TRUE(matrix.indices[i] >= 0 && matrix.indices[i] < grid.voxels());
        ASSERT_GT(matrix.data[i], 0);
      }
    });
  }
}

TEST_P(SystemMatrix, ARayOnABoundaryCountsOnce) {
  for (const char* model : {"bresenham", "siddon", "joseph"}) {
    for (const double y : {0.0, 2.0, 4.0}) {
      EXPECT_NEAR(row_sum(one_row(GetParam(), square, model, {0, y}, {4, y}), 0), 4 * mm, 1e-9);
      EXPECT_NEAR(row_sum(one_row(GetParam(), square, model, {4, y}, {0, y}), 0), 4 * mm, 1e-9);
    }
  }
}

TEST_P(SystemMatrix, ARayThroughCornersHasNoSlivers) {
  const HostMatrix row = one_row(GetParam(), square, "siddon", {0, 0}, {4, 4});
  EXPECT_THAT(row.indices, ElementsAre(0, 5, 10, 15));
  EXPECT_THAT(row.data, Every(FloatNear(std::sqrt(2.0F) * mm, 1e-9)));
}

TEST_P(SystemMatrix, EndsMayLieInsideOrOutsideTheGrid) {
  EXPECT_THAT(one_row(GetParam(), square, "siddon", {0.5, 0.5}, {2.25, 0.5}).data,
              Pointwise(FloatNear(1e-9), {0.5e-3F, 1e-3F, 0.25e-3F}));
  for (const char* model : {"bresenham", "siddon", "joseph"}) {
    EXPECT_NEAR(row_sum(one_row(GetParam(), square, model, {-10, 0.5}, {14, 0.5}), 0), 4 * mm,
                1e-9);
    EXPECT_THAT(one_row(GetParam(), square, model, {-10, 5}, {14, 6}).indptr, ElementsAre(0, 0));
  }
}

TEST_P(SystemMatrix, ColumnsBeyondAFloatsPrecisionStayDistinct) {
  const Grid grid = unit_grid(3, {256, 256, 257});
  for (const char* model : {"bresenham", "siddon", "joseph"}) {
    const HostMatrix row = one_row(GetParam(), grid, model, {0, 0.5, 256.5}, {4, 0.5, 256.5});
    EXPECT_THAT(row.indices, ElementsAre(16777216, 16777217, 16777218, 16777219)) << model;
  }
}

TEST_P(SystemMatrix, OffsetsPassTwoToThe31) {
  Array<Index> counts(GetParam(), std::vector<Index>{1 << 30, 1 << 30, 1 << 30, 0});
  EXPECT_EQ(counts_to_offsets(counts), 3'221'225'472);
  EXPECT_THAT(counts.to_host(), ElementsAre(0, 1 << 30, 2'147'483'648, 3'221'225'472));
}

}  // namespace
}  // namespace recon::testing
