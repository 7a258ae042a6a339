// A thread moves down a band of rows. For each disparity it keeps the sums of the window's columns,
// adding the row that enters and subtracting the one that leaves.

#include <omp.h>

#include <cmath>
#include <limits>

#include "kernels/imaging/cpu/row_search.hpp"
#include "kernels/runtime/vectorize.hpp"

namespace recon::on_cpu {
namespace {

using Feature = std::uint16_t;

/// `count` terms, `stride` apart.
template <class Cost>
struct StridedTerms {
  const Cost* first;
  int count;
  int stride;
};

/// out[x] = the sum of all terms, each shifted by x, up to a multiple of four vectors.
template <int Bytes, class Cost>
void add_terms(std::initializer_list<StridedTerms<Cost>> lists, int columns, Cost* out) {
  using CostLanes = Lanes<Cost, Bytes>;
  for (int x = 0; x < columns; x += 4 * CostLanes::count) {
    typename CostLanes::Register sums[4]{};
    for (const StridedTerms<Cost>& terms : lists) {
      for (int k = 0; k < terms.count; ++k) {
        const Lanes<const Cost, Bytes> term{terms.first + x + k * terms.stride};
        UNROLL for (int i = 0; i < 4; ++i) sums[i] += term[i];
      }
    }
    UNROLL for (int i = 0; i < 4; ++i) CostLanes{out + x}[i] = sums[i];
  }
}

template <class Cost>
class BandMatcher {
 public:
  BandMatcher(const Feature* left, const Feature* right, const body::MatchJob& job,
              DisparityPointers maps)
      : left_(left),
        right_(right),
        job_(job),
        span_(round_up(job.columns + job.window_columns - 1, 32)),
        pitch_(odd_pitch<Cost>(span_)),
        line_pitch_(odd_pitch<Feature>(span_ + job.count)),
        lines_(cpu, Index{4} * line_pitch_),
        sums_(cpu, Index{job.count} * pitch_ + 2 * slack),
        grouped_(Array<Cost>::zeros(cpu, pitch_ + 2 * slack)),
        search_(job, maps) {}

  template <int Bytes>
  void match(Index frame, int first_row, int end_row) {
    const int reach = job_.window_rows / 2;
    sums_.zero();
    // Prime the sums one row above the band. The leaving rows are zero, so nothing is subtracted.
    std::fill_n(line(2), 2 * line_pitch_, 0);
    for (int y = first_row - reach - 1; y < first_row + reach; ++y) {
      load_lines(frame, y, 0);
      for (int index = 0; index < job_.count; ++index) slide_down(index);
    }
    for (int y = first_row; y < end_row; ++y) {
      load_lines(frame, y + reach, 0);
      load_lines(frame, y - reach - 1, 2);
      search_.run(frame * job_.rows + y,
                  [&](int index, Cost* costs) { sum_along<Bytes>(slide_down(index), costs); });
    }
  }

 private:
  static constexpr int slack = RowSearch<Cost>::column_multiple;

  /// 0 and 1 are the left and right rows that enter the window, 2 and 3 those that leave.
  Feature* line(int which) { return lines_.data() + which * line_pitch_; }

  void load_lines(Index frame, int y, int which) {
    const Index start = (frame * job_.rows + std::clamp(y, 0, job_.rows - 1)) * job_.columns;
    const int x = -(job_.window_columns / 2);
    copy_padded(left_ + start, job_.columns, x, span_, line(which));
    copy_padded(right_ + start, job_.columns, x - (job_.first + job_.count - 1),
                span_ + job_.count - 1, line(which + 1));
  }

  const Cost* slide_down(int index) {
    const int shift = job_.count - 1 - index;
    const Feature* const rows[4]{line(0), line(1) + shift, line(2), line(3) + shift};
    Cost* const sums = sums_.data() + Index{index} * pitch_;
    const int span = span_;
#pragma GCC ivdep
    for (int x = 0; x < span; ++x) {
      sums[x] += body::abs_diff(rows[0][x], rows[1][x]) - body::abs_diff(rows[2][x], rows[3][x]);
    }
    return sums;
  }

  /// A wide window is summed in two stages, which takes about 2√width loads a vector.
  template <int Bytes>
  void sum_along(const Cost* sums, Cost* costs) {
    const int width = job_.window_columns;
    if (width < 9) return add_terms<Bytes, Cost>({{sums, width, 1}}, job_.columns, costs);
    const int group = std::sqrt(width);
    const int rest = width % group;
    add_terms<Bytes, Cost>({{sums, group, 1}}, job_.columns + width - group, grouped_.data());
    add_terms<Bytes, Cost>(
        {{grouped_.data(), width / group, group}, {sums + width - rest, rest, 1}}, job_.columns,
        costs);
  }

  const Feature* left_;
  const Feature* right_;
  body::MatchJob job_;
  int span_;  ///< a row with the window's margins
  int pitch_;
  int line_pitch_;
  Array<Feature> lines_;
  Array<Cost> sums_;
  Array<Cost> grouped_;
  RowSearch<Cost> search_;
};

template <class Cost>
void match_with(const Feature* left, const Feature* right, Index frames, const body::MatchJob& job,
                DisparityPointers maps) {
  const Index rows = frames * job.rows;
  const int threads = std::clamp<Index>(rows * job.columns / 4096, 1, omp_get_max_threads());
  std::vector<BandMatcher<Cost>> matchers;
  matchers.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) matchers.emplace_back(left, right, job, maps);
#pragma omp parallel for num_threads(threads)
  for (int thread = 0; thread < threads; ++thread) {
    const Index end = rows * (thread + 1) / threads;
    for (Index row = rows * thread / threads; row < end;) {
      const int y = row % job.rows;
      const int count = std::min<Index>(end - row, job.rows - y);
      vectorized([&](auto bytes) {
        matchers[thread].template match<bytes>(row / job.rows, y, y + count);
      });
      row += count;
    }
  }
}

}  // namespace

void match_blocks(const Feature* left, const Feature* right, Index frames, int highest_feature,
                  const body::MatchJob& job, DisparityPointers maps) {
  const Index highest_cost = Index{highest_feature} * job.window_columns * job.window_rows;
  const bool narrow =
      std::max<Index>(highest_cost, job.count + 8) < std::numeric_limits<std::uint16_t>::max();
  (narrow ? match_with<std::uint16_t> : match_with<std::uint32_t>)(left, right, frames, job, maps);
}

}  // namespace recon::on_cpu
