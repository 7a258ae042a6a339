#include "io/figure/figure.hpp"

#include <fmt/core.h>

#include "io/figure/view.hpp"

namespace recon {
namespace {

/// The truth goes beside a single plane, and below several.
std::vector<PanelRow> rows_of(const Field& field, const Maps& maps,
                              const std::optional<Truth>& truth, const View& view) {
  std::vector<PanelRow> rows;
  const auto add = [&](const Maps& source, const char* title) {
    if (source[field.name].empty()) return;
    if (rows.empty() || view.planes.size() > 1) rows.emplace_back();
    for (const auto plane : view.planes) {
      const double place = view.focus[normal_of(plane)];
      Panel& panel = rows.back().panels.emplace_back(
          cut(source.axes, source[field.name], float(field.outside), view, plane, {place})[0]);
      panel.title = title;
      if (source.axes.dimensions == 2) continue;
      panel.title +=
          fmt::format(", {} = {:.1f} {}", "xyz"[normal_of(plane)], view.shown(place), view.unit());
    }
  };
  add(maps, "Reconstruction");
  if (truth && !rows.empty()) add(truth->maps, "Truth");
  const Range range = colour_range(rows);
  for (PanelRow& row : rows) {
    row.colours = {range, label_of(field)};
    row.colormap = colormap_of(field);
  }
  return rows;
}

}  // namespace

Picture draw_figure(const Maps& maps, const std::optional<Truth>& truth) {
  const View view = choose_view(maps);
  std::vector<PanelRow> rows;
  for (const Field& field : maps.fields) {
    for (PanelRow& row : rows_of(field, maps, truth, view)) rows.push_back(std::move(row));
  }
  return plot(rows);
}

}  // namespace recon
