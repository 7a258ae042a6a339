// A thread copies a tile with its margins into floats, which settles pixel types and borders, and
// filters it while it is in the cache.

#include <algorithm>

#include "kernels/cpu/imaging.hpp"
#include "kernels/cpu/lanes.hpp"
#include "kernels/cpu/tile_filter.hpp"
#include "kernels/cpu/vectorize.hpp"

namespace recon::on_cpu {
namespace {

using body::ConvolveJob;

struct Tile {
  Index frame;
  int x;
  int y;
  int columns;
  int rows;
};

template <class T>
void stage_row(const T* line, int first, int count, const ConvolveJob& job, float* out) {
  const int begin = std::clamp(-first, 0, count);
  const int end = std::clamp(job.columns - first, begin, count);
  const auto stage_outside = [&](int i) {
    const int x = body::border_index(first + i, job.columns, job.border);
    out[i] = x < 0 ? 0 : line[x];
  };
  for (int i = 0; i < begin; ++i) stage_outside(i);
  for (int i = begin; i < end; ++i) out[i] = line[first + i];
  for (int i = end; i < count; ++i) stage_outside(i);
}

void stage(const void* in, const ConvolveJob& job, Tile tile, float* staged, int pitch) {
  const int count = tile.columns + job.width - 1;
  vectorized([&](auto /*width*/) {
    with_pixel_type(static_cast<PixelType>(job.type), [&]<class T>(T) {
      for (int j = 0; j < tile.rows + job.height - 1; ++j, staged += pitch) {
        const int y = body::border_index(tile.y + j - job.above, job.rows, job.border);
        if (y < 0) {
          std::fill_n(staged, count, 0.0F);
        } else {
          stage_row(static_cast<const T*>(in) + (tile.frame * job.rows + y) * job.columns,
                    tile.x - job.left, count, job, staged);
        }
      }
    });
  });
}

struct Tiling {
  Tiling(const ConvolveJob& job)
      : rows(std::min(job.rows, job.height == 1  ? 16
                                : job.height < 8 ? 32
                                                 : 64)),
        columns(std::min(job.columns, job.height < 8 ? 2048 : 512)),
        pitch(odd_pitch<float>(round_up(columns + job.width, TileFilter::column_multiple) +
                               job.width)),
        staged_rows(round_up(rows + job.height - 1, TileFilter::row_multiple) +
                    TileFilter::row_multiple) {}

  int rows;
  int columns;
  int pitch;
  int staged_rows;
};

/// Calls filter(staged, tile, corner of the output) for each tile. `layers` tiles fit in `staged`.
template <class Filter>
void for_each_tile(const void* in, Index frames, const ConvolveJob& job, const Tiling& tiling,
                   int layers, float* out, const Filter& filter) {
  const Index across = ceil_div(job.columns, tiling.columns);
  const Index down = ceil_div(job.rows, tiling.rows);
#pragma omp parallel if (frames * job.rows * job.columns * (job.width + job.height) > 1 << 18)
  {
    auto staged = Array<float>::zeros(cpu, Index{layers} * tiling.staged_rows * tiling.pitch);
#pragma omp for schedule(guided) nowait
    for (Index index = 0; index < frames * down * across; ++index) {
      const int x = index % across * tiling.columns;
      const int y = index / across % down * tiling.rows;
      const Tile tile{index / across / down, x, y, std::min(tiling.columns, job.columns - x),
                      std::min(tiling.rows, job.rows - y)};
      stage(in, job, tile, staged.data(), tiling.pitch);
      filter(staged.data(), tile, out + (tile.frame * job.rows + y) * job.columns + x);
    }
  }
}

}  // namespace

void convolve(const void* in, Index frames, const ConvolveJob& job, std::span<const float> taps,
              float* out) {
  const Tiling tiling(job);
  const TileFilter filter(taps, job.width, tiling.rows, tiling.columns, tiling.pitch);
  for_each_tile(in, frames, job, tiling, 1, out, [&](float* staged, Tile tile, float* corner) {
    filter.apply(staged, tile.rows, tile.columns, corner, job.columns);
  });
}

void convolve_separable(const void* in, Index frames, const ConvolveJob& job,
                        std::span<const float> along_row, std::span<const float> along_column,
                        float* out) {
  const Tiling tiling(job);
  const TileFilter down(along_column, 1, tiling.rows, tiling.columns + job.width - 1, tiling.pitch);
  const TileFilter along(along_row, job.width, tiling.rows, tiling.columns, tiling.pitch);
  for_each_tile(in, frames, job, tiling, 2, out, [&](float* staged, Tile tile, float* corner) {
    float* const halfway = staged + tiling.staged_rows * tiling.pitch;
    down.apply(staged, tile.rows, tile.columns + job.width - 1, halfway, tiling.pitch);
    along.apply(halfway, tile.rows, tile.columns, corner, job.columns);
  });
}

}  // namespace recon::on_cpu
