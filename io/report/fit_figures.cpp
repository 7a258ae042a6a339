#include <fmt/core.h>

#include "io/report/markup.hpp"
#include "io/report/report.hpp"
#include "recon/core/statistics.hpp"

namespace recon {
namespace {

constexpr Index most_cells_across = 512;
constexpr double nanoseconds = 1e9;

/// Each pair's mean over poses and repeats. Large arrays share cells.
std::string matrix_figure(const ScanGeometry& geometry, std::span<const float> values,
                          const std::function<Pair(Index)>& pair_of, const std::string& name,
                          const std::string& which) {
  const Index emitters = std::ssize(geometry.emitters);
  const Index receivers = std::ssize(geometry.receivers);
  const Index rows = std::min(emitters, most_cells_across);
  const Index columns = std::min(receivers, most_cells_across);
  Panel panel{int(columns),
              int(rows),
              std::vector<float>(rows * columns),
              {{-0.5, double(receivers) - 0.5}, "Receiver"},
              {{-0.5, double(emitters) - 0.5}, "Emitter"}};
  std::vector<float> counts(panel.values.size());
  for (Index ray = 0; ray < std::ssize(values); ++ray) {
    const float value = values[ray];
    if (!std::isfinite(value)) continue;
    const Pair pair = pair_of(ray);
    const Index cell =
        (rows - 1 - pair.emitter * rows / emitters) * columns + pair.receiver * columns / receivers;
    panel.values[cell] += float(nanoseconds * value);
    ++counts[cell];
  }
  std::ranges::transform(panel.values, counts, panel.values.begin(), std::divides{});

  std::vector<double> sizes;
  const auto measured = [&](Index cell) { return counts[cell] > 0; };
  for (const Index cell : sample_where(std::ssize(counts), measured))
    sizes.push_back(std::abs(panel.values[cell]));
  const double reach = std::max(1e-3, quantile(sizes, 0.98));
  const PanelRow row{{std::move(panel)}, {{-reach, reach}, name + " (ns)"}, Colormap::diverging};
  return picture_figure(name + "s" + which + " (grey: none)", row, coloured(row));
}

/// Of a stack, the middle slice.
std::string matrix_figure(const Problem& problem, const std::vector<float>& values,
                          const std::string& name) {
  const Layout& layout = problem.layout;
  const std::vector<Index>& origin = problem.measurements.origin;
  const Index slice = layout.slices() / 2;
  return matrix_figure(
      layout.geometry(), std::span(values).subspan(slice * origin.size(), origin.size()),
      [&](Index ray) { return layout.pair(origin[ray]); }, name,
      layout.slices() > 1 ? fmt::format(" of slice {}", layout.scan_slice(slice)) : "");
}

}  // namespace

std::string pick_figures(const Scan& picked) {
  const ScanGeometry& geometry = picked.geometry;
  const auto pair_of = [&](Index at) { return geometry.pair(at % geometry.per_position()); };
  const std::string which = geometry.positions() > 1 ? ", mean of all positions" : "";
  return fmt::format("<div class='figures'>\n{}{}</div>\n",
                     matrix_figure(geometry, picked.readings.delay, pair_of, "Delay", which),
                     matrix_figure(geometry, picked.readings.sigma, pair_of, "Sigma", which));
}

std::string fit_figures(const Result& result) {
  std::vector<std::vector<double>> histories;
  for (const SliceHistory& slice : result.inversion.slices) {
    histories.push_back(slice.convergence.residual);
    for (double& value : histories.back()) value *= nanoseconds;
  }
  return fmt::format("<div class='figures'>\n{}{}{}</div>\n",
                     matrix_figure(result.problem, result.problem.measurements.delay, "Delay"),
                     matrix_figure(result.problem, result.inversion.residual, "Residual"),
                     line_figure("Convergence", histories, "Iteration", "RMS residual (ns)"));
}

}  // namespace recon
