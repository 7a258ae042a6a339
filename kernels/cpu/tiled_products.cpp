#include <algorithm>
#include <cstring>
#include <numeric>

#include "kernels/cpu/tasks.hpp"
#include "kernels/rays/staging.hpp"

namespace recon {
namespace {

constexpr int lanes = 16;
constexpr int depth = 64;
constexpr int cached_cells = 110'000;

/// Two cells side by side along u, which one instruction loads or stores.
using CellPair [[gnu::vector_size(2 * sizeof(float))]] = float;

/// The footprints of one segment, worked out on whole vectors and then applied one by one, which is
/// faster than gather and scatter instructions.
template <class Model>
class Footprints {
  static constexpr int width = Model::voxels == 1 ? 1 : 2;
  static constexpr int rows = Model::voxels / width;
  using Row = std::conditional_t<width == 1, float, CellPair>;

 public:
  Footprints(const Tile& tile, const Path& path, Segment segment)
      : count_(segment.count), row_stride_(tile.stride.z) {
    for (int first = 0; first < count_; first += lanes) {
      RECON_INDEPENDENT
      for (int i = first; i < first + lanes; ++i) {
        const auto footprint = Model::footprint(path, segment.slab + i, tile.plane);
        cells_[i] = tile.cell(segment.slab + i, footprint);
        if constexpr (width == 2) {
          for (int c = 0; c < Model::voxels; ++c)
            shares_[c / 2][2 * i + c % 2] = footprint.share[c];
        }
      }
    }
  }

  [[nodiscard]] float project(const float* cells) const {
    // Two sums a row, since each addition waits for the one before it.
    Row even[rows] = {};
    Row odd[rows] = {};
    const auto add = [&](Row* sums, int i) {
      for (int row = 0; row < rows; ++row) {
        sums[row] += share(row, i) * load(cells + row * row_stride_ + cells_[i]);
      }
    };
    for (int i = 0; i + 1 < count_; i += 2) {
      add(even, i);
      add(odd, i + 1);
    }
    if (count_ % 2 != 0) add(even, count_ - 1);
    Row total{};
    for (int row = 0; row < rows; ++row) total += even[row] + odd[row];
    if constexpr (width == 2) {
      return total[0] + total[1];
    } else {
      return total;
    }
  }

  void back_project(float value, float* cells) const {
#pragma GCC unroll 2
    for (int i = 0; i < count_; ++i) {
      const int first = cells_[i];
      for (int row = 0; row < rows; ++row) {
        float* const cell = cells + row * row_stride_ + first;
        const Row sum = load(cell) + value * share(row, i);
        std::memcpy(cell, &sum, sizeof sum);
      }
    }
  }

 private:
  static Row load(const float* from) {
    Row row;
    std::memcpy(&row, from, sizeof row);
    return row;
  }

  [[nodiscard]] Row share(int row, int i) const {
    if constexpr (width == 2) {
      return load(&shares_[row][2 * i]);
    } else {
      return 1;
    }
  }

  int count_;
  Index row_stride_;
  alignas(64) int cells_[depth];
  alignas(64) float shares_[rows][2 * depth];
};

struct StageImage {
  Cells cells;
  const float* image;
  float* staged;

  RECON_KERNEL void operator()(const Site& site) const {
    const float value = image[site.index];
    cells.of(site.at, [&](Index cell) { staged[cell] = value; });
  }
};

/// Threads own chunks of rays when projecting and tiles when back-projecting, so no sum is shared
/// and each is taken in a fixed order.
class CpuTiledProducts final : public Products {
 public:
  explicit CpuTiledProducts(TiledRays rays)
      : rays_(std::move(rays)),
        image_(Array<float>::zeros(cpu, rays_.tiling.staged_cells())),
        back_projection_(cpu, image_.size()),
        of_path_(cpu, rays_.paths.size()),
        busiest_first_(rays_.tiling.tiles) {
    std::vector<Index> work(rays_.tiling.tiles);
    for (std::size_t run = 0; run + 1 < rays_.run_starts.size(); ++run) {
      work[run % work.size()] += rays_.run_starts[run + 1] - rays_.run_starts[run];
    }
    std::iota(busiest_first_.begin(), busiest_first_.end(), 0);
    std::ranges::sort(busiest_first_, std::greater{}, [&](int tile) { return work[tile]; });
  }

  void forward(const float* x, float* y) override {
    for_each_voxel_on_cpu(rays_.tiling.size, StageImage{Cells(rays_), x, image_.data()});
    of_path_.zero();
    run_tasks(rays_.chunks(), [&](Index chunk) {
      for (int tile = 0; tile < rays_.tiling.tiles; ++tile) {
        const float* cells = image_.data() + Index{tile} * rays_.tiling.cells;
        for_each_segment(chunk, tile, [cells](const auto& footprints, float& sum) {
          sum += footprints.project(cells);
        });
      }
    });
    for_each_on_cpu(rays_.distinct.rows.size(), SpreadToRows(rays_, of_path_.data(), {}, y));
  }

  void adjoint(const float* y, float* x) override {
    for_each_on_cpu(of_path_.size(), CollectRows(rays_, y, of_path_.data()));
    run_tasks(rays_.tiling.tiles, [&](Index task) {
      const int tile = busiest_first_[task];
      float* cells = back_projection_.data() + Index{tile} * rays_.tiling.cells;
      std::fill_n(cells, rays_.tiling.cells, 0.0F);
      for (Index chunk = 0; chunk < rays_.chunks(); ++chunk) {
        for_each_segment(chunk, tile, [cells](const auto& footprints, float load) {
          footprints.back_project(load, cells);
        });
      }
    });
    for_each_voxel_on_cpu(rays_.tiling.size,
                          UnstageImage<float>{Cells(rays_), back_projection_.data(), {}, x});
  }

 private:
  /// Calls action(footprints, the path's value) for each segment of one run.
  template <class Action>
  void for_each_segment(Index chunk, int tile_index, Action action) {
    const Index run = chunk * rays_.tiling.tiles + tile_index;
    const Segment* const first = rays_.segments.data() + rays_.run_starts[run];
    const Segment* const end = rays_.segments.data() + rays_.run_starts[run + 1];
    if (first == end) return;
    rays_.tracer.with_model([&]<class Model>(Model) {
      vectorized([&](auto /*width*/) {
        constexpr int ahead = 8;
        const Tile tile = rays_.tiling.tile(tile_index);
        const Path* const paths = rays_.paths.data();
        float* const of_path = of_path_.data();
        for (const Segment* segment = first; segment != end; ++segment) {
          if (end - segment > ahead) __builtin_prefetch(paths + segment[ahead].path);
          const Path path = paths[segment->path];
          action(Footprints<Model>(tile, path, *segment), of_path[segment->path]);
        }
      });
    });
  }

  TiledRays rays_;
  Array<float> image_;
  Array<float> back_projection_;
  Array<float> of_path_;
  std::vector<int> busiest_first_;
};

}  // namespace

TileRequest cpu_tile_request() {
  return {.depth = depth, .most_cells = cached_cells, .slabs_fastest = false};
}

std::unique_ptr<Products> cpu_tiled_products(const Tracer& tracer, RayGroups rays) {
  const Tiling tiling = tiling_for(cpu, tracer);
  const Index chunk = std::clamp<Index>(rays.ends.size() / (4 * thread_count()), 512, 16384);
  return std::make_unique<CpuTiledProducts>(TiledRays(tracer, tiling, std::move(rays), chunk));
}

}  // namespace recon
