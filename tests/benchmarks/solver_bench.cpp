// solver_bench [DEVICE]: the time, set-up included, to come within 1% of the converged objective,
// for the default solver and for plain primal-dual iterations over the stored matrix. The baseline
// is handed the final weights, the operator's norm and the best of several steps free of charge.

#include <random>

#include "kernels/solvers/tv.hpp"
#include "recon/rays/ray_operator.hpp"
#include "recon/rays/straight_solver.hpp"
#include "tests/benchmarks/plain_primal_dual.hpp"
#include "tests/benchmarks/workloads.hpp"
#include "tests/support/matrix_operator.hpp"

namespace recon::benchmarks {
namespace {

/// Fat, gland and a lesion as nested balls, with 20 ns of noise and 1% of skipped cycles.
std::vector<float> phantom_delays(const Workload& load) {
  struct Ball {
    Point center;
    double radius, slowness;
  };
  const Point center = load.grid.center;
  const std::array balls{Ball{center, 0.052, 1 / 1470.0 - 1 / 1500.0},
                         Ball{center + Point{0.005, -0.003}, 0.038, 1 / 1520.0 - 1 / 1470.0},
                         Ball{center + Point{-0.012, 0.01}, 0.008, 1 / 1560.0 - 1 / 1520.0}};
  std::mt19937 random;
  std::normal_distribution<float> noise(0, 20e-9);
  std::vector<float> delays(load.rays.size());
  for (Index i = 0; i < load.rays.size(); ++i) {
    const Point along = (1 / load.rays.length(i)) * (load.rays.to(i) - load.rays.from(i));
    delays[i] = noise(random) + (random() % 100 == 0 ? 400e-9F : 0);
    for (const Ball& ball : balls) {
      const Point off = ball.center - load.rays.from(i);
      const double half = ball.radius * ball.radius - dot(off, off) + std::pow(dot(off, along), 2);
      delays[i] += float(2 * std::sqrt(std::max(half, 0.0)) * ball.slowness);
    }
  }
  return delays;
}

template <int Dimensions>
class Race {
 public:
  Race(Device device, const Workload& load) : device_(device), load_(load) {}

  void run() {
    const Solution converged = ours(400);
    terms_ = converged.convergence;
    goal_ = 1.01 * objective(converged.image);

    int our_count = 400;
    for (int missed = 0; missed + 1 < our_count;) {
      const int middle = std::min((missed + our_count) / 2, missed + 64);
      (objective(ours(middle).image) <= goal_ ? our_count : missed) = middle;
    }
    const double our_time = median_milliseconds(
        device_, [&] { ours(our_count); }, 3);

    measure_norm();
    Steps best{};
    int plain_count = 3000;
    const auto attempt = [&](Steps steps) {
      const int count = plain(*matrix_, steps, plain_count, true);
      if (count < plain_count) std::tie(best, plain_count) = std::pair(steps, count);
    };
    for (const float dual : {0.06F, 0.03F, 0.12F, 0.24F}) attempt({dual, 0.5F});
    for (const float flux : {0.15F, 1.5F}) attempt({best.dual, flux});
    fmt::print("{}: tv {:.1f} ms in {} iterations; plain needs {}, with steps {} and {}\n",
               load_.name, our_time, our_count, plain_count, best.dual, best.flux);
    const auto time_plain = [&](const char* over, const auto& make) {
      make();  // starts cuSPARSE and fills the memory pool
      const double time = milliseconds(device_, [&] { plain(*make(), best, plain_count, false); });
      fmt::print("  over {:34} {:7.1f} ms: {:.1f} times as long\n", over, time, time / our_time);
    };
    time_plain("the matrix in the scan's order", [&] {
      return matrix_operator(trace_matrix(device_, load_.rays, load_.grid, "joseph"));
    });
    time_plain("our sorted matrix of distinct rays", [&] { return build("matrix"); });
    std::fflush(stdout);
  }

 private:
  struct Steps {
    float dual;
    float flux;  ///< the gradient's share of the step condition, relative to the rays'
  };

  std::unique_ptr<LinearOperator> build(const char* storage) {
    return ray_operator(device_, load_.rays, load_.grid, {.storage = storage});
  }

  Solution ours(int iterations) {
    return StraightSolver(device_, load_.rays, load_.grid, {}, "tv")
        .solve(data_, weights_, {.iterations = iterations});
  }

  double objective(const Array<float>& image) {
    matrix_->apply(image, per_row_);
    for_each_voxel(device_, load_.grid.size,
                   tv::GradientLengths<Dimensions>{gradient_, image.data(), per_voxel_.data()});
    return fetch_sum(device_, data_.size(),
                     HuberLoss{per_row_.data(), data_.data(), float(terms_.threshold)})[0] +
           terms_.penalty * fetch_sum(device_, image.size(), Values{per_voxel_.data()})[0];
  }

  void measure_norm() {
    std::vector<float> v(per_voxel_.size(), 1);
    for (int i = 0; i < 12; ++i) {
      per_voxel_.upload(v);
      matrix_->apply(per_voxel_, per_row_);
      matrix_->apply_adjoint(per_row_, per_voxel_);
      squared_norm_ =
          float(std::sqrt(fetch_sum(device_, per_voxel_.size(), Squares{per_voxel_.data()})[0]));
      per_voxel_.download(v);
      for (float& value : v) value /= squared_norm_;
    }
  }

  /// Returns the iterations taken.
  int plain(LinearOperator& a, Steps steps, int most, bool stop_at_goal) {
    auto image = Array<float>::zeros(device_, a.columns());
    auto extrapolated = image.clone();
    auto flux = Array<float>::zeros(device_, Dimensions * a.columns());
    auto dual = Array<float>::zeros(device_, a.rows());
    const float curvature = steps.dual * squared_norm_;
    const auto penalty = float(terms_.penalty);
    for (int count = 1; count <= most; ++count) {
      a.apply(extrapolated, per_row_);
      for_each(device_, a.rows(),
               DataDualStep{data_.data(), steps.dual, float(terms_.threshold), per_row_.data(),
                            dual.data()});
      a.apply_adjoint(dual, per_voxel_);
      for_each_voxel(device_, load_.grid.size,
                     FluxDualStep<Dimensions>{gradient_, steps.flux * curvature / (4 * Dimensions),
                                              penalty, extrapolated.data(), flux.data()});
      // The two operators peak at opposite ends of the spectrum, so the larger alone sets the step.
      const float step = 0.95F / (curvature * std::max(1.0F, steps.flux + 0.1F));
      for_each_voxel(device_, load_.grid.size,
                     PrimalStep<Dimensions>{gradient_, step, penalty, per_voxel_.data(),
                                            flux.data(), image.data(), extrapolated.data()});
      if (stop_at_goal && count % 5 == 0 && objective(image) <= goal_) return count;
    }
    return most;
  }

  Device device_;
  const Workload& load_;
  Gradient<Dimensions> gradient_{load_.grid};
  std::unique_ptr<LinearOperator> matrix_ = build("on_the_fly");
  Array<float> data_{device_, phantom_delays(load_)};
  Array<float> weights_{device_, std::vector<float>(data_.size(), 1)};
  Array<float> per_row_{device_, data_.size()};
  Array<float> per_voxel_{device_, load_.grid.voxels()};
  Convergence terms_;
  double goal_ = 0;
  float squared_norm_ = 0;
};

}  // namespace
}  // namespace recon::benchmarks

int main(int argc, char** argv) {
  using namespace recon::benchmarks;
  return for_each_workload(argc, argv, [](auto device, Workload load) {
    load.rays.whole = recon::ray_statistics(load.rays);  // as preparing a scan leaves them
    load.grid.dimensions == 2 ? Race<2>(device, load).run() : Race<3>(device, load).run();
  });
}
