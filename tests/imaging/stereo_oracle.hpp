#pragma once

// Stereo matching as a textbook states it, with every cost in memory.

#include <functional>

#include "imaging/stereo.hpp"
#include "tests/imaging/images.hpp"

namespace recon::testing {

/// The left view's cost of pixel (frame, y, x) at disparity d.
using CostFunction = std::function<double(Index frame, int y, int x, int d)>;

inline CostFunction window_costs(const Image& left, const Image& right,
                                 const StereoOptions& options) {
  return [&](Index frame, int y, int x, int d) {
    double sum = 0;
    for (int j = -options.window_rows / 2; j <= options.window_rows / 2; ++j) {
      for (int i = -options.window_columns / 2; i <= options.window_columns / 2; ++i) {
        sum += std::abs(left.clamped(frame, y + j, x + i) - right.clamped(frame, y + j, x + i - d));
      }
    }
    return sum;
  };
}

/// For features in 512ths of a standard deviation.
inline int brightness(double feature) {
  return std::clamp(static_cast<int>(feature * 40 / 512), -128, 127);
}

inline int census_cost(const Image& left, const Image& right, Index frame, int y, int x, int d) {
  const int partner = std::clamp(x - d, 0, left.shape.columns - 1);
  int cost =
      std::min(15, std::abs(brightness(left(frame, y, x)) - brightness(right(frame, y, partner))));
  for (int k = 0; k < 25; ++k) {
    cost += (left.clamped(frame, y + k / 5 - 2, x + k % 5 - 2) < left(frame, y, x)) !=
            (right.clamped(frame, y + k / 5 - 2, partner + k % 5 - 2) < right(frame, y, partner));
  }
  return cost;
}

/// Adds the costs along one path, from (x, y) in steps of (dx, dy), to sums[disparity].
inline void add_path(const Image& left, const std::vector<Image>& costs,
                     const StereoOptions& options, Index frame, int y, int x, int dy, int dx,
                     std::vector<Image>& sums) {
  std::vector<double> last(costs.size());
  for (; y >= 0 && y < left.shape.rows && x >= 0 && x < left.shape.columns; y += dy, x += dx) {
    const bool edge = std::abs(brightness(left(frame, y, x)) -
                               brightness(left.clamped(frame, y - dy, x - dx))) > 8;
    const int jump =
        edge ? std::max(options.jump_penalty / 2, options.step_penalty) : options.jump_penalty;
    const double least = std::ranges::min(last);
    std::vector<double> next;
    for (int k = 0; k < std::ssize(last); ++k) {
      double best = std::min(last[k], least + jump);
      if (k > 0) best = std::min(best, last[k - 1] + options.step_penalty);
      if (k + 1 < std::ssize(last)) best = std::min(best, last[k + 1] + options.step_penalty);
      sums[k](frame, y, x) += next.emplace_back(costs[k](frame, y, x) + best - least);
    }
    last = next;
  }
}

inline CostFunction path_costs(const Image& left, const Image& right,
                               const StereoOptions& options) {
  const FrameShape shape = left.shape;
  const int first = std::max(options.min_disparity, 1 - shape.columns);
  std::vector costs(std::min(options.max_disparity, shape.columns - 1) - first + 1, Image(shape));
  std::vector sums = costs;
  each_pixel(shape, [&](Index frame, int y, int x) {
    for (int d = first; Image & layer : costs)
      layer(frame, y, x) = census_cost(left, right, frame, y, x, d++);
  });
  each_pixel(shape, [&](Index frame, int y, int x) {
    if (x == 0) add_path(left, costs, options, frame, y, x, 0, 1, sums);
    if (y == 0) add_path(left, costs, options, frame, y, x, 1, 0, sums);
    if (x == shape.columns - 1) add_path(left, costs, options, frame, y, x, 0, -1, sums);
    if (y == shape.rows - 1) add_path(left, costs, options, frame, y, x, -1, 0, sums);
  });
  return
      [=](Index frame, int y, int x, int d) { return std::ceil(sums[d - first](frame, y, x) / 2); };
}

struct Winner {
  double disparity = NAN;
  double confidence = 0;
};

/// costs[k] belongs to disparity first + k.
inline Winner winner_of(const std::vector<double>& costs, int first, bool subpixel) {
  const int count = std::ssize(costs);
  if (count == 0) return {};
  int best = 0;
  for (int k = 0; k < count; ++k) {
    if (std::pair(costs[k], std::abs(first + k)) < std::pair(costs[best], std::abs(first + best)))
      best = k;
  }
  Winner winner{1.0 * first + best, 1};
  std::vector<double> minima;
  for (int k = 0; k < count; ++k) {
    const double before = k > 0 ? costs[k - 1] : INFINITY;
    const double after = k + 1 < count ? costs[k + 1] : INFINITY;
    const bool ends_flat_bottom = costs[k] == before && costs[k] < after;
    if (costs[k] <= before && costs[k] <= after && !ends_flat_bottom) minima.push_back(costs[k]);
  }
  std::ranges::sort(minima);
  if (minima.size() > 1) winner.confidence = minima[1] == 0 ? 0 : 1 - minima[0] / minima[1];
  if (subpixel && best > 0 && best + 1 < count && costs[best] > 0) {
    const double slope = std::max(costs[best - 1], costs[best + 1]) - costs[best];
    if (slope > 0) winner.disparity += (costs[best - 1] - costs[best + 1]) / (2 * slope);
  }
  return winner;
}

struct Winners {
  Image disparity;
  Image confidence;
};

inline Winners winners(FrameShape shape, const CostFunction& cost, bool right_view,
                       const StereoOptions& options) {
  Winners all{Image(shape), Image(shape)};
  each_pixel(shape, [&](Index frame, int y, int x) {
    const int first = std::max(options.min_disparity, right_view ? -x : x + 1 - shape.columns);
    const int last = std::min(options.max_disparity, right_view ? shape.columns - 1 - x : x);
    std::vector<double> costs;
    for (int d = first; d <= last; ++d) costs.push_back(cost(frame, y, right_view ? x + d : x, d));
    const Winner winner = winner_of(costs, first, options.subpixel);
    all.disparity(frame, y, x) = winner.disparity;
    all.confidence(frame, y, x) = winner.confidence;
  });
  return all;
}

}  // namespace recon::testing
