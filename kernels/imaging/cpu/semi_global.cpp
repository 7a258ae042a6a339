// Semi-global matching without a full cost volume. A first pass down and up the columns checkpoints
// the path costs at the edges of bands of rows. Each band resumes from those, and aggregates along
// its rows by transposing them. Recomputing is faster than storing the volume.

#include <omp.h>

#include "kernels/imaging/cpu/path_sweep.hpp"
#include "kernels/imaging/cpu/row_search.hpp"
#include "kernels/runtime/tasks.hpp"
#include "kernels/runtime/vectorize.hpp"

namespace recon::on_cpu {
namespace {

using body::MatchJob;

constexpr int lanes = path_lanes;
constexpr int planes = description_planes;

void transpose(const Byte* from, Index from_pitch, Byte* to, Index to_pitch) {
  vectorized([=](auto /*width*/) { transpose_block(from, from_pitch, to, to_pitch); });
}

/// An image of descriptions as [y][plane][x], with room for a block to start on any row.
struct Planes {
  Planes(int rows, int column_count)
      : columns(round_up(column_count, lanes)),
        pitch(odd_pitch<Byte>(columns)),
        bytes(cpu, Index{planes} * (rows + lanes) * pitch) {}

  Byte* at(int plane, int y, int x) {
    return bytes.data() + (Index{y} * planes + plane) * pitch + x;
  }
  Lines down_from(int x) { return {at(0, 0, x), pitch, planes * pitch}; }

  void set_row(int y, const std::uint32_t* line, int size, int first) {
    vectorized([&](auto /*width*/) {
      for (int p = 0; p < planes; ++p) copy_padded(line, size, first, columns, at(p, y, 0), 8 * p);
    });
  }

  /// The rows from `y`, transposed into `room` as [x][plane][row].
  Lines along_from(int y, Array<Byte>& room) {
    constexpr Index step = planes * lanes;
    for (int x = 0; x < columns; x += lanes) {
      for (int p = 0; p < planes; ++p) {
        transpose(at(p, y, x), planes * pitch, room.data() + x * step + p * lanes, step);
      }
    }
    return {room.data(), lanes, step};
  }

  int columns;
  int pitch;
  Array<Byte> bytes;
};

class FrameMatcher {
 public:
  FrameMatcher(const MatchJob& job, DisparityPointers maps, int threads)
      : job_(job),
        band_rows_(ceil_div(job.rows, round_up(ceil_div(job.rows, lanes), threads))),
        bands_(ceil_div(job.rows, band_rows_)),
        depth_(job.count | 1),
        left_(job.rows, job.columns),
        right_(job.rows, left_.columns + job.count - 1),
        saved_(cpu, 2 * bands_ * depth_ * left_.columns) {
    for (int thread = 0; thread < threads; ++thread) {
      workers_.push_back(
          {PathCosts(job), PathCosts(job), Array<Byte>(cpu, Index{left_.columns} * planes * lanes),
           Array<Byte>(cpu, Index{right_.columns} * planes * lanes),
           Array<Byte>(cpu, depth_ * left_.columns * lanes),
           Array<Byte>(cpu, depth_ * lanes * band_rows_), RowSearch<std::uint16_t>(job, maps)});
    }
  }

  void match(const std::uint32_t* left, const std::uint32_t* right, Index frame) {
#pragma omp parallel num_threads(workers_.size())
    {
      Worker& worker = workers_[omp_get_thread_num()];
#pragma omp for
      for (int y = 0; y < job_.rows; ++y) {
        const Index start = (frame * job_.rows + y) * job_.columns;
        left_.set_row(y, left + start, job_.columns, 0);
        right_.set_row(y, right + start, job_.columns, -(job_.first + job_.count - 1));
      }
#pragma omp for schedule(dynamic) collapse(2)
      for (int upwards = 0; upwards < 2; ++upwards) {
        for (int x = 0; x < job_.columns; x += lanes) checkpoint(worker.paths, x, upwards != 0);
      }
#pragma omp for schedule(monotonic : dynamic)
      for (int band = 0; band < bands_; ++band) {
        sum_paths(worker, band);
        choose(worker, frame, band);
      }
    }
  }

 private:
  struct Worker {
    PathCosts paths;
    PathCosts row_paths;
    Array<Byte> left;  ///< the band's transposes
    Array<Byte> right;
    Array<Byte> sums;  ///< [x][disparity][row], and once finished [block of x][row][disparity][x]
    Array<Byte> column_sums;  ///< [row][disparity][x] of one block
    RowSearch<std::uint16_t> search;
  };

  [[nodiscard]] int top_of(int band) const { return std::min(band * band_rows_, job_.rows); }

  /// A single thread takes the bands in order, so it needs no downward checkpoints.
  [[nodiscard]] bool is_serial() const { return workers_.size() == 1; }

  Bundle columns_from(int x) {
    return {left_.down_from(x), right_.down_from(x + job_.count - 1), -1, job_.rows};
  }

  Byte* saved(int band, int x, bool upwards) {
    return saved_.data() + ((2 * Index{band} + upwards) * left_.columns + x) * depth_;
  }

  void checkpoint(PathCosts& paths, int x, bool upwards) {
    paths.restart();
    for (int passed = 0; passed < bands_; ++passed) {
      const int band = upwards ? bands_ - 1 - passed : passed;
      paths.save(saved(band, x, upwards));
      if (passed + 1 == bands_ || (is_serial() && !upwards)) break;
      paths.advance(columns_from(x), {top_of(band), top_of(band + 1), upwards, SumMode::none});
    }
  }

  /// Into worker.column_sums, for the block of columns from `x`.
  void follow_columns(Worker& worker, int band, int x) {
    PathSweep sweep{top_of(band),   top_of(band + 1),          false,
                    SumMode::write, worker.column_sums.data(), depth_};
    worker.paths.restore(saved(band, x, false));
    worker.paths.advance(columns_from(x), sweep);
    if (is_serial() && band + 1 < bands_) worker.paths.save(saved(band + 1, x, false));
    sweep.backwards = true;
    sweep.keep = SumMode::add;
    worker.paths.restore(saved(band, x, true));
    worker.paths.advance(columns_from(x), sweep);
  }

  /// Follows the rows to their end. On the way back each block is finished while it is in the
  /// cache.
  void sum_paths(Worker& worker, int band) {
    Bundle rows{left_.along_from(top_of(band), worker.left),
                right_.along_from(top_of(band), worker.right), -planes * lanes, job_.columns};
    rows.other.first += (job_.count - 1) * rows.other.step;
    worker.row_paths.restart();
    worker.row_paths.advance(rows,
                             {0, job_.columns, false, SumMode::write, worker.sums.data(), depth_});
    worker.row_paths.restart();
    for (int x = left_.columns - lanes; x >= 0; x -= lanes) {
      Byte* const block = worker.sums.data() + x * depth_ * lanes;
      worker.row_paths.advance(
          rows, {x, std::min(x + lanes, job_.columns), true, SumMode::add, block, depth_});
      for (int k = 0; k < job_.count; ++k) {
        transpose(block + k * lanes, depth_ * lanes, block + k * lanes, depth_ * lanes);
      }
      follow_columns(worker, band, x);
      const std::span<const Byte> down(worker.column_sums.data(), worker.column_sums.size());
      vectorized([=](auto /*width*/) {
        std::transform(down.begin(), down.end(), block, block,
                       [](Byte a, Byte b) { return body::mean_of_sums(a, b); });
      });
    }
  }

  void choose(Worker& worker, Index frame, int band) {
    for (int row = 0; row < top_of(band + 1) - top_of(band); ++row) {
      const auto widen = [&](int index, std::uint16_t* costs) {
        const Byte* from = worker.sums.data() + (row * depth_ + index) * lanes;
        for (int x = 0; x < job_.columns; x += lanes, from += depth_ * lanes * lanes) {
          __builtin_prefetch(from + 4 * lanes, 0, 2);
#pragma GCC ivdep
          for (int i = 0; i < lanes; ++i) (costs + x)[i] = from[i];
        }
      };
      vectorized([&](auto /*width*/) {
        worker.search.run(frame * job_.rows + top_of(band) + row, widen);
      });
    }
  }

  MatchJob job_;
  int band_rows_;  ///< at most `lanes`, and such that the threads get equally many bands
  int bands_;
  Index depth_;  ///< odd, to spread the rows of a block over the cache
  Planes left_;
  Planes right_;       ///< starts at the partner of x = 0 at the last disparity
  Array<Byte> saved_;  ///< [band][direction][block of x][disparity][x]
  std::vector<Worker> workers_;
};

}  // namespace

void match_semi_global(const std::uint32_t* left, const std::uint32_t* right, Index frames,
                       const MatchJob& job, DisparityPointers maps) {
  // Small frames cannot occupy all threads, so each thread takes frames of its own.
  const int threads = std::min(ceil_div(job.rows, lanes / 2), thread_count());
  const Index at_once = std::min<Index>(frames, thread_count());
  const Index shares = 2 * threads <= at_once ? at_once : 1;
  run_tasks(shares, [&](Index share) {
    FrameMatcher matcher(job, maps, shares > 1 ? 1 : threads);
    for (Index frame = share; frame < frames; frame += shares) matcher.match(left, right, frame);
  });
}

}  // namespace recon::on_cpu
