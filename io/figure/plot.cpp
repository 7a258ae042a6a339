#include "io/figure/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace recon {
namespace {

// In pixels.
constexpr int margin_left = 84;
constexpr int margin_right = 22;
constexpr int margin_top = 48;
constexpr int margin_bottom = 66;
constexpr int bar_width = 20;
constexpr int bar_room = 140;
constexpr int tick_length = 5;
constexpr int shortest_row = 240;  // so that the colour bar's label fits

/// Ticks along the left or the right edge. Returns how far their labels reach from it.
double draw_vertical_ticks(Canvas& canvas, Rectangle area, Range range, bool on_right) {
  double widest = 0;
  for (const double tick : round_ticks(range, area.height / 45)) {
    const int y = area.bottom() - 1 - int(range.share(tick) * (area.height - 0.01));
    canvas.fill({on_right ? area.right() : area.left - tick_length, y, tick_length, 1});
    const double x = on_right ? area.right() + 2 * tick_length : area.left - 2 * tick_length;
    canvas.write(tick_label(tick, range), {x, y + 0.5},
                 {.height = 11, .anchor = on_right ? 0.0 : 1.0});
    widest = std::max(widest, 11 * letter(tick_label(tick, range)).width);
  }
  return widest + 2 * tick_length;
}

void draw_axes(Canvas& canvas, Rectangle area, const Panel& panel) {
  canvas.outline(area);
  for (const double tick : round_ticks(panel.across.range, area.width / 55)) {
    const int x = area.left + int(panel.across.range.share(tick) * (area.width - 0.01));
    canvas.fill({x, area.bottom(), 1, tick_length});
    canvas.write(tick_label(tick, panel.across.range), {x + 0.5, area.bottom() + 18.0},
                 {.height = 11});
  }
  const double reach = draw_vertical_ticks(canvas, area, panel.up.range, false);
  const Spot middle{area.left + area.width / 2.0, area.top + area.height / 2.0};
  canvas.write(panel.across.label, {middle.x, area.bottom() + 42.5});
  canvas.write(panel.up.label, {area.left - reach - 16, middle.y}, {.upward = true});
  canvas.write(panel.title, {middle.x, area.top - 20.0}, {.height = 13});
}

void draw_values(Canvas& canvas, Rectangle area, const Panel& panel, const PanelRow& row) {
  const std::array<Rgb, 256> colours = colour_table(row.colormap);
  for (int y = 0; y < area.height; ++y) {
    for (int x = 0; x < area.width; ++x) {
      const double share = row.colours.range.share(panel.values[y * area.width + x]);
      if (std::isnan(share)) continue;
      canvas.paint(area.left + x, area.top + y, colours[int(std::clamp(256 * share, 0.0, 255.0))]);
    }
  }
}

void draw_colour_bar(Canvas& canvas, Rectangle area, const PanelRow& row) {
  for (int y = 0; y < area.height; ++y) {
    const Rgb colour = colour_at(row.colormap, 1 - (y + 0.5) / area.height);
    for (int x = area.left; x < area.right(); ++x) canvas.paint(x, area.top + y, colour);
  }
  canvas.outline(area);
  const double reach = draw_vertical_ticks(canvas, area, row.colours.range, true);
  canvas.write(row.colours.label, {area.right() + reach + 18, area.top + area.height / 2.0},
               {.upward = true});
}

int tallest(const PanelRow& row) {
  int height = shortest_row;
  for (const Panel& panel : row.panels) height = std::max(height, panel.height);
  return height;
}

/// A narrow panel still needs room for its title.
int room_for(const Panel& panel) {
  return std::max(panel.width, int(13 * letter(panel.title).width));
}

}  // namespace

std::string tick_label(double value, Range range) {
  return fmt::format("{:.{}g}", value, std::abs(value) > 1e4 * range.length() ? 10 : 6);
}

std::vector<double> round_ticks(Range range, int most) {
  const double least_step = range.length() / std::max(most, 2);
  if (!(least_step > 0 && least_step < HUGE_VAL)) return {};
  const double decade = std::pow(10.0, std::floor(std::log10(least_step)));
  double step = 10 * decade;
  for (const int factor : {5, 2, 1}) step = factor * decade >= least_step ? factor * decade : step;
  std::vector<double> ticks;
  const double first = std::ceil(range.low / step - 1e-6);
  for (int k = 0; k <= std::max(most, 2) && (first + k) * step <= range.high + 1e-6 * step; ++k) {
    ticks.push_back((first + k) * step);
  }
  return ticks;
}

Picture plot(const std::vector<PanelRow>& rows) {
  int width = 0;
  int height = 0;
  for (const PanelRow& row : rows) {
    int needed = bar_room;
    for (const Panel& panel : row.panels) needed += margin_left + room_for(panel) + margin_right;
    width = std::max(width, needed);
    height += margin_top + tallest(row) + margin_bottom;
  }
  Canvas canvas(width, height);
  for (int top = margin_top; const PanelRow& row : rows) {
    int left = 0;
    for (const Panel& panel : row.panels) {
      const Rectangle area{left + margin_left + (room_for(panel) - panel.width) / 2,
                           top + (tallest(row) - panel.height) / 2, panel.width, panel.height};
      draw_values(canvas, area, panel, row);
      draw_axes(canvas, area, panel);
      left += margin_left + room_for(panel) + margin_right;
    }
    draw_colour_bar(canvas, {left, top, bar_width, tallest(row)}, row);
    top += tallest(row) + margin_bottom + margin_top;
  }
  return canvas.picture();
}

}  // namespace recon
