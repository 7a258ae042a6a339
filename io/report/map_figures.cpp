#include <fmt/core.h>

#include "imaging/blend.hpp"
#include "io/figure/view.hpp"
#include "io/report/markup.hpp"
#include "io/report/report.hpp"
#include "kernels/runtime/tasks.hpp"

namespace recon {
namespace {

constexpr double most_pixels_across = 512;
constexpr double most_pixels_per_map = 4e6;

/// Cuts all maps at the same places: every slice, or every few if the page would grow too large.
class Slicer {
 public:
  explicit Slicer(const Maps& maps) : view_(choose_view(maps)), plane_(view_.planes[0]) {
    const Extent size = maps.axes.size();
    const double width = view_.spans[plane_[0]].length();
    const double height = view_.spans[plane_[1]].length();
    const double voxel = std::min(width / size[plane_[0]], height / size[plane_[1]]);
    // Few voxels get the same whole number of pixels each.
    const double whole = voxel / std::ceil(48 * voxel / std::min(width, height));
    view_.pixel = std::max(whole, std::max(width, height) / most_pixels_across);

    const std::vector<double>& centres = maps.axes.centres[normal()];
    const double pixels = width * height / std::pow(view_.pixel, 2) * double(centres.size());
    const auto step = std::size_t(std::ceil(pixels / most_pixels_per_map));
    const std::size_t focus = std::ranges::find(centres, view_.focus[normal()]) - centres.begin();
    for (std::size_t i = focus % step; i < centres.size(); i += step) places_.push_back(centres[i]);
    shown_ = focus / step;
  }

  [[nodiscard]] PanelRow slices(const Axes& axes, const std::vector<float>& values, double outside,
                                const std::string& label, Colormap colormap) const {
    return {cut(axes, values, float(outside), view_, plane_, places_), {{}, label}, colormap};
  }

  [[nodiscard]] std::string figure(std::string_view caption, const PanelRow& row) const {
    return picture_figure(caption, row, coloured(row), shown_);
  }

  [[nodiscard]] std::size_t shown() const { return shown_; }

  [[nodiscard]] std::string slider() const {
    if (places_.size() < 2) return "";
    const auto label = [&](double place) {
      return fmt::format("{} = {:.2f} {}", "xyz"[normal()], view_.shown(place), view_.unit());
    };
    std::string labels;
    for (const double place : places_) labels += label(place) + '|';
    return fmt::format(
        "<label class='slider'>Slice <input id='slice' type='range' min='0' max='{}' value='{}' "
        "autocomplete='off' data-labels='{}'> <output id='place'>{}</output></label>\n",
        places_.size() - 1, shown_, labels, label(places_[shown_]));
  }

 private:
  [[nodiscard]] int normal() const { return normal_of(plane_); }

  View view_;
  std::array<int, 2> plane_;
  std::vector<double> places_;
  std::size_t shown_ = 0;
};

PanelRow difference(PanelRow row, const PanelRow& truth) {
  for (std::size_t i = 0; i < row.panels.size(); ++i) {
    std::vector<float>& values = row.panels[i].values;
    std::ranges::transform(values, truth.panels[i].values, values.begin(), std::minus{});
  }
  const Range range = colour_range({&row, 1});
  const double reach = std::max(-range.low, range.high);
  row.colours.range = {-reach, reach};
  row.colormap = Colormap::diverging;
  return row;
}

/// The attenuation in colour over the speed in grey, which shows alone where little is lost.
std::vector<Picture> blended(const PanelRow& speed, const PanelRow& attenuation) {
  const Range greys = speed.colours.range;
  const Range colours = attenuation.colours.range;
  std::vector<Picture> pictures(speed.panels.size());
  run_tasks(std::ssize(pictures), [&](Index i) {
    const Panel& panel = speed.panels[i];
    const FrameShape shape{1, panel.height, panel.width};
    std::vector<float> losses = attenuation.panels[i].values;
    std::ranges::replace_if(
        losses, [&](float loss) { return colours.share(loss) < 0.1; }, NAN);
    const Array<float> base(cpu, panel.values);
    const Array<float> map(cpu, losses);
    Array<std::uint8_t> planes(cpu, 3 * shape.size());
    overlay(as_frames(base, shape), as_frames(map, shape),
            {{greys.low, greys.high}, {colours.low, colours.high}, attenuation.colormap}, planes);
    Picture picture{panel.width, panel.height, 3, 8, std::vector<std::uint8_t>(planes.size())};
    for (Index at = 0; at < shape.size(); ++at) {
      for (int c = 0; c < 3; ++c) picture.bytes[3 * at + c] = planes.data()[c * shape.size() + at];
    }
    pictures[i] = std::move(picture);
  });
  return pictures;
}

}  // namespace

std::string map_figures(const Result& result) {
  const Maps& maps = result.maps;
  const std::optional<Truth>& truth = result.problem.truth;
  const Slicer slicer(maps);
  std::string figures;
  std::vector<PanelRow> found;
  for (const Field& field : maps.fields) {
    const auto slices_of = [&](const Maps& source) {
      return slicer.slices(source.axes, source[field.name], field.outside, label_of(field),
                           colormap_of(field));
    };
    std::vector<PanelRow> rows;
    rows.push_back(slices_of(maps));
    if (truth && truth->maps.find(field.name) != nullptr) rows.push_back(slices_of(truth->maps));
    rows.front().colours.range = rows.back().colours.range = colour_range(rows);
    const std::string name = title_of(field.name);
    figures += slicer.figure(name, rows[0]);
    if (rows.size() > 1) {
      figures += slicer.figure(name + ": truth", rows[1]);
      figures += slicer.figure(name + ": error", difference(rows[0], rows[1]));
    }
    found.push_back(std::move(rows[0]));
  }
  if (found.size() > 1) {
    figures += picture_figure(title_of(maps.fields[1].name) + " over sound speed in grey", found[1],
                              blended(found[0], found[1]), slicer.shown());
  }
  PanelRow coverage = slicer.slices(maps.axes, result.inversion.coverage, 0,
                                    "Length of rays per voxel (m)", Colormap::grey);
  coverage.colours.range = {0, colour_range({&coverage, 1}).high};
  return fmt::format("{}<div class='figures'>\n{}{}</div>\n", slicer.slider(), figures,
                     slicer.figure("Coverage", coverage));
}

}  // namespace recon
