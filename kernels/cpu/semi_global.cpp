// Semi-global matching without a volume for the whole frame. A first trip down and up the columns
// saves only where the paths stand at the edges of bands of rows. Each band then resumes them, and
// follows its rows as the columns of its transpose. Recomputing is faster than a volume's memory.

#include <omp.h>

#include "kernels/cpu/path_sweep.hpp"
#include "kernels/cpu/row_search.hpp"
#include "kernels/cpu/vectorize.hpp"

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
  FrameMatcher(const MatchJob& job, Maps maps, int threads)
      : job_(job),
        band_rows_(ceil_div(job.rows, round_up(ceil_div(job.rows, lanes), threads))),
        bands_(ceil_div(job.rows, band_rows_)),
        depth_(job.count | 1),
        left_(job.rows, job.columns),
        right_(job.rows, left_.columns + job.count - 1),
        saved_(cpu, 2 * bands_ * depth_ * left_.columns) {
    for (int thread = 0; thread < threads; ++thread) {
      workers_.push_back({PathCosts(job), Array<Byte>(cpu, Index{left_.columns} * planes * lanes),
                          Array<Byte>(cpu, Index{right_.columns} * planes * lanes),
                          Array<Byte>(cpu, depth_ * left_.columns * lanes),
                          Array<Byte>(cpu, depth_ * left_.columns * band_rows_),
                          RowSearch<std::uint16_t>(job, maps)});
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
        for (int x = 0; x < job_.columns; x += lanes) scout_columns(worker.paths, x, upwards != 0);
      }
#pragma omp for schedule(dynamic)
      for (int band = 0; band < bands_; ++band) {
        follow_rows(worker, band);
        follow_columns(worker, band);
        choose(worker, frame, band);
      }
    }
  }

 private:
  struct Worker {
    PathCosts paths;
    Array<Byte> left;  ///< the band's transposes
    Array<Byte> right;
    Array<Byte> row_sums;  ///< both [block of x][row][disparity][x]
    Array<Byte> column_sums;
    RowSearch<std::uint16_t> search;
  };

  [[nodiscard]] int top_of(int band) const { return std::min(band * band_rows_, job_.rows); }

  Bundle columns_from(int x) {
    return {left_.down_from(x), right_.down_from(x + job_.count - 1), -1, job_.rows};
  }

  Byte* saved(int band, int x, bool upwards) {
    return saved_.data() + ((2 * Index{band} + upwards) * left_.columns + x) * depth_;
  }

  void scout_columns(PathCosts& paths, int x, bool upwards) {
    paths.restart();
    for (int passed = 0; passed < bands_; ++passed) {
      const int band = upwards ? bands_ - 1 - passed : passed;
      paths.save(saved(band, x, upwards));
      if (passed + 1 == bands_) break;
      paths.advance(columns_from(x), {top_of(band), top_of(band + 1), upwards, Sums::none});
    }
  }

  void follow_columns(Worker& worker, int band) {
    for (int x = 0; x < job_.columns; x += lanes) {
      Byte* const sums = worker.column_sums.data() + x * depth_ * band_rows_;
      for (const bool upwards : {false, true}) {
        worker.paths.restore(saved(band, x, upwards));
        worker.paths.advance(columns_from(x), {top_of(band), top_of(band + 1), upwards,
                                               upwards ? Sums::add : Sums::write, sums, depth_});
      }
    }
  }

  void follow_rows(Worker& worker, int band) {
    Bundle bundle{left_.along_from(top_of(band), worker.left),
                  right_.along_from(top_of(band), worker.right), -planes * lanes, job_.columns};
    bundle.other.first += (job_.count - 1) * bundle.other.step;
    worker.paths.restart();
    worker.paths.advance(bundle,
                         {0, job_.columns, false, Sums::write, worker.row_sums.data(), depth_});
    worker.paths.restart();
    for (int x = left_.columns - lanes; x >= 0; x -= lanes) {
      Byte* block = worker.row_sums.data() + x * depth_ * lanes;
      worker.paths.advance(bundle,
                           {x, std::min(x + lanes, job_.columns), true, Sums::add, block, depth_});
      for (int k = 0; k < job_.count; ++k, block += lanes) {
        transpose(block, depth_ * lanes, block, depth_ * lanes);
      }
    }
  }

  void choose(Worker& worker, Index frame, int band) {
    for (int row = 0; row < top_of(band + 1) - top_of(band); ++row) {
      const auto add_sums = [&](int index, std::uint16_t* costs) {
        const Index within = (row * depth_ + index) * lanes;
        for (int x = 0; x < job_.columns; x += lanes) {
          const Byte* const along = worker.row_sums.data() + x * depth_ * lanes + within;
          const Byte* const down = worker.column_sums.data() + x * depth_ * band_rows_ + within;
#pragma GCC ivdep
          for (int i = 0; i < lanes; ++i) (costs + x)[i] = along[i] + down[i];
        }
      };
      vectorized([&](auto /*width*/) {
        worker.search.run(frame * job_.rows + top_of(band) + row, add_sums);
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
                       const MatchJob& job, Maps maps) {
  FrameMatcher matcher(job, maps, std::min(ceil_div(job.rows, lanes / 2), omp_get_max_threads()));
  for (Index frame = 0; frame < frames; ++frame) matcher.match(left, right, frame);
}

}  // namespace recon::on_cpu
