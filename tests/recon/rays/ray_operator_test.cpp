#include "recon/rays/ray_operator.hpp"

#include <algorithm>
#include <numeric>

#include "tests/support/devices.hpp"
#include "tests/support/matrix_operator.hpp"
#include "tests/support/rays.hpp"

namespace recon::testing {
namespace {

RECON_DEVICE_SUITE(RayOperator);

using Vector = std::vector<float>;

Vector forward(LinearOperator& a, const Vector& x) {
  Array<float> y(a.device(), Vector(a.rows(), NAN));
  a.apply(Array<float>(a.device(), x), y);
  return y.to_host();
}

Vector adjoint(LinearOperator& a, const Vector& y) {
  Array<float> x(a.device(), Vector(a.columns(), NAN));
  a.apply_adjoint(Array<float>(a.device(), y), x);
  return x.to_host();
}

double inner(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus{},
                            std::multiplies<double>{});
}

void expect_close(const Vector& got, const std::vector<double>& want) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < want.size(); ++i) {
    error += std::pow(got[i] - want[i], 2);
    size += want[i] * want[i];
  }
  EXPECT_LE(std::sqrt(error), 1e-5 * std::sqrt(size));
}

void expect_products_of(const HostMatrix& matrix, LinearOperator& a, const Vector& x,
                        const Vector& y) {
  std::vector<double> ax(y.size());
  std::vector<double> aty(x.size());
  for (std::size_t row = 0; row < y.size(); ++row) {
    for (Index i = matrix.indptr[row]; i < matrix.indptr[row + 1]; ++i) {
      ax[row] += double{matrix.data[i]} * x[matrix.indices[i]];
      aty[matrix.indices[i]] += double{matrix.data[i]} * y[row];
    }
  }
  expect_close(forward(a, x), ax);
  expect_close(adjoint(a, y), aty);
}

struct Case {
  std::mt19937 random;
  Grid grid;
  RaySet rays;
  Vector x, y;

  // Later seeds have grids of several tiles along every axis.
  explicit Case(int seed)
      : random(seed), grid(random_grid(random, 2 + seed % 2, seed < 4 ? 5 : 60)) {
    if (seed >= 6) grid.size = seed % 2 == 0 ? Extent{1400, 150, 1} : Extent{70, 93, 55};
    rays = random_rays(random, grid, 60, 2500);
    x = random_values(random, grid.voxels());
    y = random_values(random, rays.size());
  }
};

template <class Check>
void for_each_operator(Device device, const Check& check) {
  for (int seed = 0; seed < 8; ++seed) {
    const Case problem(seed);
    for (const char* model : {"bresenham", "siddon", "joseph"}) {
      for (const char* storage : {"matrix", "on_the_fly"}) {
        SCOPED_TRACE(fmt::format("seed {}, {}, {}", seed, model, storage));
        check(problem, model, *ray_operator(device, problem.rays, problem.grid, {model, storage}));
      }
    }
  }
}

TEST_P(RayOperator, AdjointMatchesAndBitsRepeat) {
  for_each_operator(GetParam(), [](const Case& problem, const char*, LinearOperator& a) {
    const Vector ax = forward(a, problem.x);
    const Vector aty = adjoint(a, problem.y);
    EXPECT_NEAR(inner(ax, problem.y), inner(problem.x, aty),
                1e-5 * std::sqrt(inner(ax, ax) * inner(problem.y, problem.y)));
    EXPECT_TRUE(forward(a, problem.x) == ax);
    EXPECT_TRUE(adjoint(a, problem.y) == aty);
  });
}

// A ray and its reverse share one path on the fly, which is the same to rounding.
TEST_P(RayOperator, AppliesTheMatrixThatTheCpuExports) {
  for_each_operator(GetParam(), [](const Case& problem, const char* model, LinearOperator& a) {
    expect_products_of(system_matrix(cpu, problem.rays, problem.grid, model), a, problem.x,
                       problem.y);
  });
}

TEST_P(RayOperator, RowBlocksActAsOneMatrix) {
  const Case problem(5);
  const HostMatrix matrix = system_matrix(cpu, problem.rays, problem.grid, "joseph");
  for (const Index block_entries : {Index{4001}, matrix.indptr.back() / 2}) {
    const auto a = matrix_operator(trace_matrix(GetParam(), problem.rays, problem.grid, "joseph"),
                                   block_entries);
    expect_products_of(matrix, *a, problem.x, problem.y);
  }
}

TEST_P(RayOperator, CrowdedVoxelsAndExtremeValuesDoNotOverflow) {
  const Grid grid{2, {40, 40, 1}, {1e-3, 1e-3, 1}};
  RaySet fan{.points = {{}}};
  for (int i = 1; i <= 20'000; ++i) {
    fan.points.push_back({0.03, 1e-7 * i, 0});
    fan.ends.push_back({0, i});
  }
  const HostMatrix matrix = system_matrix(cpu, fan, grid, "joseph");
  const auto a = ray_operator(GetParam(), fan, grid, {"joseph", "on_the_fly"});
  for (const float value : {1e-25F, -1e25F, 0.0F}) {
    expect_products_of(matrix, *a, Vector(grid.voxels(), value), Vector(fan.size(), value));
  }
}

TEST_P(RayOperator, RaysThatAllMissGiveZeros) {
  RaySet rays;
  add_ray(rays, {5, 5}, {6, 5});
  for (const char* storage : {"matrix", "on_the_fly"}) {
    const auto a = ray_operator(GetParam(), rays, {2, {2, 2, 1}}, {"joseph", storage});
    EXPECT_EQ(forward(*a, {1, 2, 3, 4}), Vector(1));
    EXPECT_EQ(adjoint(*a, {1}), Vector(4));
    EXPECT_THROW(forward(*a, {1, 2, 3}), InputError);
  }
}

}  // namespace
}  // namespace recon::testing
