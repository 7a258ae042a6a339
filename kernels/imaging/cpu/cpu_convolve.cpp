// A thread copies a tile and its halo into floats, applying the pixel type and the border rule, and
// filters it while it is in the cache.

#include <algorithm>

#include "kernels/imaging/cpu/cpu_imaging.hpp"
#include "kernels/imaging/cpu/fourier_filter.hpp"
#include "kernels/imaging/cpu/lanes.hpp"
#include "kernels/imaging/cpu/tile_filter.hpp"
#include "kernels/runtime/vectorize.hpp"

namespace recon::on_cpu {
namespace {

using body::ConvolveJob;

struct FrameTile {
  Index frame;
  int x, y;
  int columns, rows;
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

void stage(const void* in, const ConvolveJob& job, FrameTile tile, float* staged, int pitch) {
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

struct FrameTiling {
  /// Small kernels are bound by memory bandwidth, which is highest on long rows.
  explicit FrameTiling(const ConvolveJob& job)
      : FrameTiling(job,
                    job.height == 1  ? 16
                    : job.height < 8 ? 32
                                     : 64,
                    job.height < 8 ? 2048 : 512) {}

  FrameTiling(const ConvolveJob& job, int most_rows, int most_columns)
      : rows(std::min(job.rows, most_rows)),
        columns(std::min(job.columns, most_columns)),
        pitch(odd_pitch<float>(round_up(columns + job.width, TileFilter::column_multiple) +
                               job.width)),
        size(Index{pitch} * (round_up(rows, TileFilter::row_multiple) + job.height)) {}

  int rows;
  int columns;
  int pitch;
  Index size;  ///< of a staged tile
};

/// Calls filter(staged, tile, corner of the output) for each tile. `spare` floats follow the tile.
template <class Filter>
void for_each_tile(const void* in, Index frames, const ConvolveJob& job, const FrameTiling& tiling,
                   Index spare, float* out, const Filter& filter) {
  const Index across = ceil_div(job.columns, tiling.columns);
  const Index down = ceil_div(job.rows, tiling.rows);
#pragma omp parallel if (frames * job.rows * job.columns * (job.width + job.height) > 1 << 18)
  {
    auto staged = Array<float>::zeros(cpu, tiling.size + spare);
#pragma omp for schedule(guided) nowait
    for (Index index = 0; index < frames * down * across; ++index) {
      const int x = index % across * tiling.columns;
      const int y = index / across % down * tiling.rows;
      const FrameTile tile{index / across / down, x, y, std::min(tiling.columns, job.columns - x),
                           std::min(tiling.rows, job.rows - y)};
      stage(in, job, tile, staged.data(), tiling.pitch);
      filter(staged.data(), tile, out + (tile.frame * job.rows + y) * job.columns + x);
    }
  }
}

void convolve_by_spectra(const void* in, Index frames, const ConvolveJob& job,
                         std::span<const float> taps, float* out) {
  const FourierFilter fast(taps, job.width, job.rows, job.columns);
  const FrameTiling tiling(job, fast.tile_rows(), fast.tile_columns());
  const TileFilter safe(taps, job.width, tiling.rows, tiling.columns, tiling.pitch);
  for_each_tile(in, frames, job, tiling, fast.scratch_size(), out,
                [&](float* staged, FrameTile tile, float* corner) {
                  if (!fast.apply(staged, tiling.pitch, tile.rows, tile.columns,
                                  staged + tiling.size, corner, job.columns)) {
                    safe.apply(staged, tile.rows, tile.columns, corner, job.columns);
                  }
                });
}

}  // namespace

void convolve(const void* in, Index frames, const ConvolveJob& job, std::span<const float> taps,
              float* out) {
  if (FourierFilter::suits(taps, job.width, job.rows, job.columns)) {
    return convolve_by_spectra(in, frames, job, taps, out);
  }
  const FrameTiling tiling(job);
  const TileFilter filter(taps, job.width, tiling.rows, tiling.columns, tiling.pitch);
  for_each_tile(in, frames, job, tiling, 0, out, [&](float* staged, FrameTile tile, float* corner) {
    filter.apply(staged, tile.rows, tile.columns, corner, job.columns);
  });
}

void convolve_separable(const void* in, Index frames, const ConvolveJob& job,
                        std::span<const float> along_row, std::span<const float> along_column,
                        float* out) {
  const FrameTiling tiling(job);
  const TileFilter down(along_column, 1, tiling.rows, tiling.columns + job.width - 1, tiling.pitch);
  const TileFilter along(along_row, job.width, tiling.rows, tiling.columns, tiling.pitch);
  for_each_tile(
      in, frames, job, tiling, tiling.size, out, [&](float* staged, FrameTile tile, float* corner) {
        float* const halfway = staged + tiling.size;
        down.apply(staged, tile.rows, tile.columns + job.width - 1, halfway, tiling.pitch);
        along.apply(halfway, tile.rows, tile.columns, corner, job.columns);
      });
}

}  // namespace recon::on_cpu
