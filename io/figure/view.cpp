#include "io/figure/view.hpp"

#include <fmt/core.h>

#include "kernels/runtime/tasks.hpp"
#include "recon/core/statistics.hpp"

namespace recon {
namespace {

/// From the outer edge of the first voxel to that of the last.
Range span_of(const std::vector<double>& centres, double lone_width) {
  const auto [low, high] = std::ranges::minmax(centres);
  const double half =
      0.5 * (centres.size() > 1 ? (high - low) / double(centres.size() - 1) : lone_width);
  return {low - half, high + half};
}

Index nearest(const std::vector<double>& centres, double position) {
  const auto distance = [&](double centre) { return std::abs(centre - position); };
  return std::ranges::min_element(centres, {}, distance) - centres.begin();
}

/// The voxel at the centre of what differs from the reference medium.
Point find_focus(const Maps& maps) {
  const Extent size = maps.axes.size();
  const auto& [x, y, z] = maps.axes.centres;
  const Field& main = maps.fields.at(0);
  Point sum;
  double total = 0;
  for (const Index at : spread_indices(volume(size), 65536)) {
    const double weight = std::pow(main.values[at] - main.outside, 2) + 1e-12;
    sum = sum + weight * Point{x[at % size.x], y[at / size.x % size.y], z[at / size.x / size.y]};
    total += weight;
  }
  return {x[nearest(x, sum.x / total)], y[nearest(y, sum.y / total)], z[nearest(z, sum.z / total)]};
}

/// The offset in memory of the voxel that holds a position along one axis; negative outside.
Index offset_of(const Axes& axes, int axis, double position) {
  const std::vector<double>& centres = axes.centres[axis];
  const Range span = span_of(centres, HUGE_VAL);
  if (position < span.low || position > span.high) return -1;
  const Extent size = axes.size();
  return nearest(centres, position) * Vec3<Index>{1, size.x, Index{size.x} * size.y}[axis];
}

std::vector<Index> pixel_offsets(const Axes& axes, int axis, const View& view) {
  const Range span = view.spans[axis];
  std::vector<Index> offsets(std::max(48L, std::lround(span.length() / view.pixel)));
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    offsets[i] = offset_of(axes, axis,
                           span.low + (double(i) + 0.5) / double(offsets.size()) * span.length());
  }
  return offsets;
}

/// From the thousandth of a sample to its last thousandth; NaN when nothing is finite.
Range without_extremes(const std::vector<float>& values) {
  std::vector<float> sample;
  const auto finite = [&](Index at) { return std::isfinite(values[at]); };
  for (const Index at : sample_where(std::ssize(values), finite)) sample.push_back(values[at]);
  if (sample.empty()) return {NAN, NAN};
  std::vector<float> lowest(1 + sample.size() / 1000);
  std::vector<float> highest = lowest;
  std::ranges::partial_sort_copy(sample, lowest);
  std::ranges::partial_sort_copy(sample, highest, std::greater{});
  return {lowest.back(), highest.back()};
}

}  // namespace

Scale View::scale(int axis) const {
  return {{shown(spans[axis].low), shown(spans[axis].high)},
          fmt::format("{} ({})", "xyz"[axis], unit())};
}

View choose_view(const Maps& maps) {
  View view{.focus = find_focus(maps)};
  double longest = 1e-9;
  for (int axis = 0; axis < 3; ++axis)
    longest = std::max(longest, span_of(maps.axes.centres[axis], 0).length());
  for (int axis = 0; axis < 3; ++axis)
    view.spans[axis] = span_of(maps.axes.centres[axis], longest / 16);
  const Extent size = maps.axes.size();
  for (const auto plane : {std::array{0, 1}, std::array{0, 2}, std::array{1, 2}}) {
    if (size[plane[0]] > 1 && size[plane[1]] > 1) view.planes.push_back(plane);
  }
  if (view.planes.empty()) view.planes.push_back({0, 1});
  view.pixel = longest / (view.planes.size() == 1 ? 480 : 340);
  view.in_metres = longest > 2;
  return view;
}

std::vector<Panel> cut(const Axes& axes, const std::vector<float>& values, float outside,
                       const View& view, std::array<int, 2> plane,
                       const std::vector<double>& places) {
  const std::vector<Index> columns = pixel_offsets(axes, plane[0], view);
  const std::vector<Index> rows = pixel_offsets(axes, plane[1], view);
  std::vector panels(
      places.size(),
      Panel{int(columns.size()), int(rows.size()), {}, view.scale(plane[0]), view.scale(plane[1])});
  run_tasks(std::ssize(places), [&](Index i) {
    const Index layer = offset_of(axes, normal_of(plane), places[i]);
    panels[i].values.resize(rows.size() * columns.size());
    float* pixel = panels[i].values.data();
    for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
      const bool inside = layer >= 0 && *row >= 0;
      for (const Index column : columns)
        *pixel++ = inside && column >= 0 ? values[layer + *row + column] : outside;
    }
  });
  return panels;
}

Range colour_range(std::span<const PanelRow> rows) {
  Range range{HUGE_VAL, -HUGE_VAL};
  for (const PanelRow& row : rows) {
    std::vector<Range> ranges(row.panels.size());
    run_tasks(std::ssize(ranges),
              [&](Index i) { ranges[i] = without_extremes(row.panels[i].values); });
    for (const auto [low, high] : ranges)
      range = {std::min(range.low, low), std::max(range.high, high)};
  }
  const double lacking = std::max(0.0, 1e-3 * std::max(1.0, std::abs(range.high)) - range.length());
  return {range.low - lacking / 2, range.high + lacking / 2};
}

}  // namespace recon
