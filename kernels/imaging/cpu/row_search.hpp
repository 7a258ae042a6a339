#pragma once

#include <algorithm>
#include <cstdlib>

#include "kernels/imaging/cpu/cpu_imaging.hpp"
#include "kernels/imaging/cpu/lanes.hpp"

namespace recon::on_cpu {

/// Finds the disparities of one row in both views, with a vector's lanes across pixels.
template <class Cost>
class RowSearch {
 public:
  /// A row of costs may be written up to a multiple of this.
  static constexpr int column_multiple = 256 / sizeof(Cost);

  RowSearch(const body::MatchJob& job, DisparityPointers maps)
      : job_(job),
        maps_(maps),
        columns_(round_up<int>(job.columns, cache_line / sizeof(Cost))),
        margin_(round_up(std::abs(job.first) + job.count + batch, column_multiple)),
        pitch_(odd_pitch<Cost>(round_up(columns_, column_multiple) + margin_)),
        costs_(cpu, Index{batch} * pitch_ + margin_),
        state_(cpu, Index{2} * fields * odd_pitch<Cost>(columns_)) {
    std::fill_n(costs_.data(), costs_.size(), none);
  }

  /// fill(index, costs) writes the left view's costs of disparity number `index`. `row` counts
  /// through the whole stack.
  template <class Fill>
  void run(Index row, const Fill& fill) {
    std::fill_n(state_.data(), state_.size(), none);
    for (int first = 0; first < job_.count; first += batch) {
      for (int k = 0; k < batch; ++k) {
        if (first + k < job_.count) fill(first + k, costs(k));
        forbid_outside(first + k, costs(k));
      }
      if (maps_.confidence) {
        advance<true>(state(0), costs(0), pitch_, first);
      } else {
        advance<false>(state(0), costs(0), pitch_, first);
      }
      // Right pixel x meets left pixel x + disparity.
      if (maps_.right) advance<false>(state(1), costs(0) + job_.first + first, pitch_ + 1, first);
    }
    const Index start = row * job_.columns;
    finish<&body::PixelMatch::disparity>(state(0), maps_.left + start);
    if (maps_.confidence) finish<&body::PixelMatch::confidence>(state(0), maps_.confidence + start);
    if (maps_.right) finish<&body::PixelMatch::disparity>(state(1), maps_.right + start);
  }

 private:
  using CostSearch = body::Search<Cost>;
  static constexpr int batch = 8;  // disparities for each load and store of the state
  static constexpr int fields = sizeof(CostSearch) / sizeof(Cost);
  static constexpr Cost none = NO_COST;

  /// The searches of a row, field by field.
  struct SearchArrays {
    Cost* first;
    int pitch;

    [[nodiscard]] Cost& at(int field, int x) const { return (first + field * pitch)[x]; }
    [[nodiscard]] CostSearch load(int x) const {
      return {at(0, x), at(1, x), at(2, x), at(3, x), at(4, x), at(5, x), at(6, x)};
    }
    void store(int x, CostSearch s) const {
      const Cost values[fields]{s.best,   s.index,    s.before, s.after,
                                s.second, s.previous, s.earlier};
      UNROLL for (int field = 0; field < fields; ++field) at(field, x) = values[field];
    }
  };

  Cost* costs(int k) { return costs_.data() + margin_ + k * pitch_; }
  SearchArrays state(int view) {
    return {state_.data() + view * state_.size() / 2, odd_pitch<Cost>(columns_)};
  }

  void forbid_outside(int index, Cost* row) const {
    const int disparity = job_.first + index;
    const int begin = index < job_.count ? std::clamp(disparity, 0, job_.columns) : job_.columns;
    const int end = std::clamp(job_.columns + disparity, begin, job_.columns);
    std::fill(row, row + begin, none);
    std::fill(row + end, row + round_up(columns_, column_multiple), none);
  }

  template <bool RunnerUp>
  void advance(SearchArrays state, const Cost* from, Index stride, int first) const {
    Cost limits[batch];
    for (int k = 0; k < batch; ++k) limits[k] = body::tie_limit(job_.first, first + k);
    const int columns = columns_;
#pragma GCC ivdep
    for (int x = 0; x < columns; ++x) {
      CostSearch search = state.load(x);
      UNROLL for (int k = 0; k < batch; ++k) {
        body::consider<Cost>(&search, (from + k * stride)[x], first + k, limits[k], RunnerUp);
      }
      state.store(x, search);
    }
  }

  template <float body::PixelMatch::*Result>
  void finish(SearchArrays state, float* out) const {
    const body::MatchJob job = job_;
#pragma GCC ivdep
    for (int x = 0; x < job.columns; ++x) out[x] = body::conclude(state.load(x), job).*Result;
  }

  body::MatchJob job_;
  DisparityPointers maps_;
  int columns_;
  int margin_;  ///< of `none` before and after each row of costs
  int pitch_;
  Array<Cost> costs_;
  Array<Cost> state_;
};

}  // namespace recon::on_cpu
