// rays_bench [DEVICE]: the ray operator beside its peers and floors, in milliseconds. A pair is A·x
// and Aᵀ·y. On the CPU, PARALLELPROJ may name a libparallelproj_c.so (1.x) to time as well.

#include <dlfcn.h>

#include <Eigen/SparseCore>
#include <functional>

#include "kernels/rays/trace_matrix.hpp"
#include "recon/optimize/solver.hpp"
#include "recon/rays/bundles.hpp"
#include "recon/rays/ray_operator.hpp"
#include "recon/traveltime/inversion_plan.hpp"
#include "tests/benchmarks/workloads.hpp"
#include "tests/support/rays.hpp"

#if RECON_HAS_CUDA
#include "kernels/cuda/cusparse.hpp"
#endif

namespace recon::benchmarks {
namespace {

class Bench {
 public:
  Bench(Device device, const Workload& load) : device_(device), load_(load) {}

  void run() {
    fmt::print("\n{}: {} rays, {} voxels\n", load_.name, load_.rays.size(), load_.grid.voxels());
    build_matrix();
    const double peer = peer_pair("bresenham");
    const auto stored = ray_operator(device_, load_.rays, load_.grid, {"bresenham", "matrix"});
    row("bresenham pair, stored", pair(*stored), peer_name(), peer);
    row("bresenham lsqr iteration, stored", lsqr_iteration(*stored), peer_name(), peer);
    on_the_fly("bresenham", peer);
    on_the_fly("siddon", device_.is_cpu() ? peer_pair("siddon") : NAN);
    const auto joseph = on_the_fly("joseph", device_.is_cpu() ? peer_pair("joseph") : NAN);
    row("joseph lsqr iteration, on the fly", lsqr_iteration(*joseph), "parallelproj pair",
        parallelproj_pair());

    RaySet shuffled = load_.rays;
    std::ranges::shuffle(shuffled.ends, random_);
    row("joseph pair, rays shuffled",
        pair(*ray_operator(device_, shuffled, load_.grid, {"joseph"})), "in order", pair(*joseph));
  }

 private:
  static void row(std::string_view what, double ours, std::string_view other, double theirs) {
    fmt::print("  {:36} {:9.3f}", what, ours);
    if (!std::isnan(theirs))
      fmt::print("   {:18} {:9.3f}   ratio {:.2f}", other, theirs, ours / theirs);
    fmt::print("\n");
    std::fflush(stdout);
  }

  [[nodiscard]] const char* peer_name() const {
    return device_.is_cpu() ? "Eigen pair" : "cuSPARSE pair";
  }

  [[nodiscard]] double time(const std::function<void()>& action) const {
    return median_milliseconds(device_, action);
  }

  double pair(LinearOperator& a) {
    return time([&] {
      a.apply(x_, ax_);
      a.apply_adjoint(y_, aty_);
    });
  }

  void build_matrix() {
    const Array<Point> points(device_, load_.rays.points);
    const Array<RayEnds> ends(device_, load_.rays.ends);
    const Tracer tracer{straight_model_index("bresenham"), load_.grid, points.data(), ends.data()};
    Index bytes = 0;
    const double build = time([&] {
      const CsrMatrix matrix = trace_matrix(device_, tracer, ends.size());
      bytes = Index(matrix.offsets.bytes() + matrix.columns.bytes() + matrix.values.bytes());
    });
    Array<std::byte> same_size(device_, bytes);
    row("bresenham CSR build", build, "memset", time([&] { same_size.zero(); }));
  }

  std::unique_ptr<LinearOperator> on_the_fly(const std::string& model, double peer) {
    std::unique_ptr<LinearOperator> a;
    const double setup = time([&] { a = ray_operator(device_, load_.rays, load_.grid, {model}); });
    row(model + " set-up, on the fly", setup, "", NAN);
    row(model + " pair, on the fly", pair(*a), peer_name(), peer);

    if (const InversionPlan plan =
            plan_inversion({load_.rays}, load_.grid, {{model}}, {to_string(device_)});
        plan.rays.storage == "matrix") {
      row(model + " pair, stored by auto",
          pair(*ray_operator(device_, load_.rays, load_.grid, plan.rays)), peer_name(), peer);
    }
    return a;
  }

  double lsqr_iteration(LinearOperator& a) {
    const Array<float> weights(device_, std::vector<float>(a.rows(), 1));
    const RayGroups bundles = bundle_rays(device_, load_.rays);
    const auto solving = [&](int iterations) {
      const SolverOptions options{.iterations = iterations, .weight = 1};
      return median_milliseconds(
          device_,
          [&] {
            solve("lsqr", {a, load_.grid, y_, weights, row_groups(bundles)}, options);
          },
          3);
    };
    return (solving(11) - solving(1)) / 10;
  }

  double peer_pair(const char* model) {
#if RECON_HAS_CUDA
    if (device_.is_cuda())
      return cusparse_pair(trace_matrix(device_, load_.rays, load_.grid, model));
#endif
    using Matrix = Eigen::SparseMatrix<float, Eigen::RowMajor>;
    HostMatrix host = system_matrix(cpu, load_.rays, load_.grid, model);
    std::vector<int> offsets(host.indptr.begin(), host.indptr.end());
    const Eigen::Map<Matrix> a(y_.size(), x_.size(), offsets.back(), offsets.data(),
                               host.indices.data(), host.data.data());
    const Matrix transpose = a.transpose();
    const auto vector = [](Array<float>& array) {
      return Eigen::VectorXf::Map(array.data(), array.size());
    };
    return time([&] {
      vector(ax_).noalias() = a * vector(x_);
      vector(aty_).noalias() = transpose * vector(y_);
    });
  }

#if RECON_HAS_CUDA
  /// With a stored transpose, and the faster algorithm for each product.
  double cusparse_pair(CsrMatrix matrix) {
    const std::vector<Index> wide = matrix.offsets.to_host();
    Array<int> offsets(device_, std::vector<int>(wide.begin(), wide.end()));
    Array<int> other_offsets(device_, x_.size() + 1);
    CsrMatrix other{0, {}, matrix.columns.clone(), matrix.values.clone()};
    const cuda::CsrView a{int(y_.size()), int(x_.size()),        int(wide.back()),
                          offsets.data(), matrix.columns.data(), matrix.values.data()};
    const cuda::CsrView transpose{a.width,
                                  a.height,
                                  a.entries,
                                  other_offsets.data(),
                                  other.columns.data(),
                                  other.values.data()};
    cuda::transpose(device_, a, transpose);
    const auto best = [&](const cuda::CsrView& view, const Array<float>& from, Array<float>& to) {
      cuda::Spmv first(device_, view, CUSPARSE_SPMV_CSR_ALG1);
      cuda::Spmv second(device_, view, CUSPARSE_SPMV_CSR_ALG2);
      return std::min(time([&] { first(from.data(), to.data()); }),
                      time([&] { second(from.data(), to.data()); }));
    };
    return best(a, x_, ax_) + best(transpose, y_, aty_);
  }
#endif

  double parallelproj_pair() {
    const char* path = std::getenv("PARALLELPROJ");
    if (path == nullptr || !device_.is_cpu()) return NAN;
    void* library = dlopen(path, RTLD_NOW);
    if (library == nullptr) throw InputError("{}", dlerror());
    using Project = void(float*, float*, float*, float*, float*, float*, long long, int*);

    // Its first axis is the slowest, so ours go in reversed.
    std::vector<float> from, to, origin, spacing;
    std::vector<int> size;
    for (int axis = 2; axis >= 0; --axis) {
      origin.push_back(float(load_.grid.coordinate(axis, 0)));
      spacing.push_back(float(load_.grid.spacing[axis]));
      size.push_back(load_.grid.size[axis]);
    }
    for (Index i = 0; i < 3 * y_.size(); ++i) {
      from.push_back(float(load_.rays.from(i / 3)[int(2 - i % 3)]));
      to.push_back(float(load_.rays.to(i / 3)[int(2 - i % 3)]));
    }
    const auto call = [&](const char* name, Array<float>& image, Array<float>& rays) {
      reinterpret_cast<Project*>(dlsym(library, name))(from.data(), to.data(), image.data(),
                                                       origin.data(), spacing.data(), rays.data(),
                                                       rays.size(), size.data());
    };
    return time([&] {
      call("joseph3d_fwd", x_, ax_);
      call("joseph3d_back", aty_, y_);
    });
  }

  Device device_;
  const Workload& load_;
  std::mt19937 random_;
  Array<float> x_{device_, testing::random_values(random_, load_.grid.voxels())};
  Array<float> y_{device_, testing::random_values(random_, load_.rays.size())};
  Array<float> ax_ = y_.clone();
  Array<float> aty_ = x_.clone();
};

}  // namespace
}  // namespace recon::benchmarks

int main(int argc, char** argv) {
  return recon::benchmarks::for_each_workload(argc, argv, [](auto device, const auto& load) {
    recon::benchmarks::Bench(device, load).run();
  });
}
