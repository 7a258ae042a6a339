#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <numeric>
#include <thread>

#include "kernels/rays/staging.hpp"
#include "kernels/runtime/tasks.hpp"

namespace recon {
namespace {

constexpr int lanes = 16;
constexpr int depth = 64;
constexpr int cached_cells = 110'000;  ///< 440 kB a tile, to stay in the L2 cache
constexpr int wanted_tasks = 64;

/// Two cells side by side along u, which one instruction loads or stores.
using CellPair [[gnu::vector_size(2 * sizeof(float))]] = float;

/// The footprints of one segment, worked out on whole vectors and then applied one by one, which is
/// faster than gather and scatter instructions.
template <class Model>
class Footprints {
  static constexpr int width = Model::voxels == 1 ? 1 : 2;
  static constexpr int rows = Model::voxels / width;
  using CellRow = std::conditional_t<width == 1, float, CellPair>;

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
    CellRow even[rows] = {};
    CellRow odd[rows] = {};
    const auto add = [&](CellRow* sums, int i) {
      for (int row = 0; row < rows; ++row) {
        sums[row] += share(row, i) * load(cells + row * row_stride_ + cells_[i]);
      }
    };
    for (int i = 0; i + 1 < count_; i += 2) {
      add(even, i);
      add(odd, i + 1);
    }
    if (count_ % 2 != 0) add(even, count_ - 1);
    CellRow total{};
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
        const CellRow sum = load(cell) + value * share(row, i);
        std::memcpy(cell, &sum, sizeof sum);
      }
    }
  }

 private:
  static CellRow load(const float* from) {
    CellRow row;
    std::memcpy(&row, from, sizeof row);
    return row;
  }

  [[nodiscard]] CellRow share(int row, int i) const {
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

/// Adds the other layers of a staged image to its first.
struct AddLayers {
  static constexpr int width = depth;  ///< which divides the cells of a tile

  Index cells;
  Index layers;
  float* staged;

  RECON_KERNEL void operator()(Index row) const {
    float* const sums = staged + row * width;
    for (Index layer = 1; layer < layers; ++layer) {
      const float* const more = sums + layer * cells;
      for (int i = 0; i < width; ++i) sums[i] += more[i];
    }
  }
};

/// A small grid has too few tiles to keep the threads busy, so its rays are back-projected into
/// several layers, as long as each has enough of them to be worth clearing and adding.
Index layer_count(const TiledRays& rays) {
  const Index worthwhile = 2 * rays.segments.size() / rays.tiling.staged_cells();
  return std::clamp<Index>(worthwhile, 1, ceil_div<Index>(wanted_tasks, rays.tiling.tiles));
}

std::vector<int> busiest_tiles_first(const TiledRays& rays) {
  std::vector<Index> work(rays.tiling.tiles);
  for (std::size_t run = 0; run + 1 < rays.run_starts.size(); ++run) {
    work[run % work.size()] += rays.run_starts[run + 1] - rays.run_starts[run];
  }
  std::vector<int> tiles(work.size());
  std::iota(tiles.begin(), tiles.end(), 0);
  std::ranges::sort(tiles, std::greater{}, [&](int tile) { return work[tile]; });
  return tiles;
}

/// Threads own chunks of rays when projecting and a layer of a tile when back-projecting, so no sum
/// is shared. The split is fixed, so results are bitwise equal for any number of threads.
class CpuTiledProducts final : public Products {
 public:
  explicit CpuTiledProducts(TiledRays rays) : rays_(std::move(rays)) {}

  void forward(const float* x, float* y) override {
    Workspace& space = own_workspace();
    for_each_voxel_on_cpu(rays_.tiling.size, StageImage{Cells(rays_), x, space.image.data()});
    space.of_path.zero();
    run_tasks(rays_.chunks(), [&](Index chunk) {
      for (int tile = 0; tile < rays_.tiling.tiles; ++tile) {
        const float* cells = space.image.data() + Index{tile} * rays_.tiling.cells;
        for_each_segment(
            chunk, tile, space.of_path.data(),
            [cells](const auto& footprints, float& sum) { sum += footprints.project(cells); });
      }
    });
    for_each_on_cpu(rays_.distinct.rows.size(), SpreadToRows(rays_, space.of_path.data(), {}, y));
  }

  void adjoint(const float* y, float* x) override {
    Workspace& space = own_workspace();
    const Tiling& tiling = rays_.tiling;
    for_each_on_cpu(space.of_path.size(), CollectRows(rays_, y, space.of_path.data()));
    run_tasks(tiling.tiles * layers_, [&](Index task) {
      const int tile = tile_order_[task / layers_];
      const Index layer = task % layers_;
      float* cells = space.layers.data() + (layer * tiling.tiles + tile) * tiling.cells;
      std::fill_n(cells, tiling.cells, 0.0F);
      for (Index chunk = layer; chunk < rays_.chunks(); chunk += layers_) {
        for_each_segment(
            chunk, tile, space.of_path.data(),
            [cells](const auto& footprints, float load) { footprints.back_project(load, cells); });
      }
    });
    if (layers_ > 1) {
      for_each_on_cpu(tiling.staged_cells() / AddLayers::width,
                      AddLayers{tiling.staged_cells(), layers_, space.layers.data()}, 128);
    }
    for_each_voxel_on_cpu(tiling.size,
                          UnstageImage<float>{Cells(rays_), space.layers.data(), {}, x});
  }

 private:
  struct Workspace {
    Array<float> image;
    Array<float> layers;
    Array<float> of_path;
  };

  /// The calling thread's workspace, since the slices of a stack are solved concurrently.
  Workspace& own_workspace() {
    const std::lock_guard lock(mutex_);
    Workspace& space = workspaces_[std::this_thread::get_id()];
    if (space.image.empty()) {
      const Index cells = rays_.tiling.staged_cells();
      space = {Array<float>::zeros(cpu, cells), {cpu, layers_ * cells}, {cpu, rays_.paths.size()}};
    }
    return space;
  }

  /// Calls action(footprints, the path's value) for each segment of one run.
  template <class Action>
  void for_each_segment(Index chunk, int tile_index, float* of_path, Action action) const {
    const Index run = chunk * rays_.tiling.tiles + tile_index;
    const Segment* const first = rays_.segments.data() + rays_.run_starts[run];
    const Segment* const end = rays_.segments.data() + rays_.run_starts[run + 1];
    if (first == end) return;
    rays_.tracer.with_model([&]<class Model>(Model) {
      vectorized([&](auto /*width*/) {
        constexpr int ahead = 8;
        const Tile tile = rays_.tiling.tile(tile_index);
        const Path* const paths = rays_.paths.data();
        for (const Segment* segment = first; segment != end; ++segment) {
          if (end - segment > ahead) __builtin_prefetch(paths + segment[ahead].path);
          const Path path = paths[segment->path];
          action(Footprints<Model>(tile, path, *segment), of_path[segment->path]);
        }
      });
    });
  }

  TiledRays rays_;
  Index layers_ = layer_count(rays_);
  std::vector<int> tile_order_ = busiest_tiles_first(rays_);
  std::mutex mutex_;
  std::map<std::thread::id, Workspace> workspaces_;
};

}  // namespace

TileRequest cpu_tile_request() {
  return {.depth = depth, .most_cells = cached_cells, .slabs_fastest = false};
}

std::unique_ptr<Products> cpu_tiled_products(const Tracer& tracer, RayGroups rays) {
  const Tiling tiling = tiling_for(cpu, tracer);
  const Index chunk = std::clamp<Index>(rays.ends.size() / wanted_tasks, 256, 16384);
  return std::make_unique<CpuTiledProducts>(TiledRays(tracer, tiling, std::move(rays), chunk));
}

}  // namespace recon
