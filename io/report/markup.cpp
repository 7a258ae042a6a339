#include "io/report/markup.hpp"

#include <fmt/core.h>
#include <yaml-cpp/binary.h>

#include <algorithm>
#include <cmath>

#include "kernels/runtime/tasks.hpp"

namespace recon {
namespace {

// In the units of a figure's drawing, which are about pixels.
constexpr double left = 62;
constexpr double top = 8;
constexpr double side = 320;
constexpr double bar_gap = 12;
constexpr double bar_width = 14;
constexpr double room_right = 96;
constexpr double room_below = 44;

constexpr int levels = 255;  ///< of colour; the next entry of a palette stands for NaN

std::string box(double x, double width, double height) {
  return fmt::format("x='{:.1f}' y='{}' width='{:.1f}' height='{:.1f}'", x, top, width, height);
}

std::string image(const Picture& picture, const std::string& attributes) {
  const std::string png = encode_png(picture);
  return fmt::format(
      "<image {} preserveAspectRatio='none' href='data:image/png;base64,{}'/>\n", attributes,
      YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(png.data()), png.size()));
}

std::string label(std::string_view text, double x, double y, const char* anchor, int turn = 0) {
  return fmt::format(
      "<text transform='translate({:.1f} {:.1f}) rotate({})' text-anchor='{}'>{}</text>\n", x, y,
      turn, anchor, escaped(text));
}

/// Ticks and a label beside the line at `x`, to its left for a `direction` of -1.
std::string vertical_axis(const Scale& scale, double x, double height, int direction) {
  std::string text;
  std::size_t widest = 0;
  for (const double tick : round_ticks(scale.range, int(height / 40))) {
    const double y = top + height * (1 - scale.range.share(tick));
    const std::string number = tick_label(tick + 0.0, scale.range);
    widest = std::max(widest, number.size());
    text += fmt::format("<path d='M{:.1f} {:.1f}h{}'/>", x, y, 4 * direction);
    text += label(number, x + 7 * direction, y + 4, direction < 0 ? "end" : "start");
  }
  return text + label(scale.label, x + direction * (20 + 8 * double(widest)) + 4, top + height / 2,
                      "middle", -90);
}

std::string axes(const Scale& across, const Scale& up, double width, double height) {
  std::string text =
      "<rect " + box(left, width, height) + "/>" + vertical_axis(up, left, height, -1);
  const double bottom = top + height;
  const bool long_labels = std::abs(across.range.high) > 1e4;
  for (const double tick : round_ticks(across.range, int(width / (long_labels ? 80 : 45)))) {
    const double x = left + width * across.range.share(tick);
    text += fmt::format("<path d='M{:.1f} {:.1f}v4'/>", x, bottom);
    text += label(tick_label(tick + 0.0, across.range), x, bottom + 17, "middle");
  }
  return text + label(across.label, left + width / 2, bottom + 35, "middle");
}

std::string colour_bar(const PanelRow& row, double x, double height) {
  PanelRow bar{{Panel{1, levels}}, {{0, levels - 1}}, row.colormap};
  for (int i = levels - 1; i >= 0; --i) bar.panels[0].values.push_back(float(i));
  const std::string place = box(x, bar_width, height);
  return image(coloured(bar)[0], place) + "<rect " + place + "/>" +
         vertical_axis(row.colours, x + bar_width, height, 1);
}

std::string figure(std::string_view caption, double height, const std::string& drawing) {
  return fmt::format(
      "<figure><figcaption>{0}</figcaption>\n"
      "<svg role='img' aria-label='{0}' viewBox='0 0 {1} {2:.0f}'>\n{3}</svg></figure>\n",
      escaped(caption), left + side + room_right, top + height + room_below, drawing);
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const bool special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    safe += special ? fmt::format("&#{};", int(letter)) : std::string(1, letter);
  }
  return safe;
}

std::vector<Picture> coloured(const PanelRow& row) {
  std::vector<Rgb> palette(levels + 1, Rgb{176, 176, 176});
  for (int i = 0; i < levels; ++i) palette[i] = colour_at(row.colormap, i / (levels - 1.0));
  const auto low = float(row.colours.range.low);
  const auto steps = float((levels - 1) / row.colours.range.length());
  std::vector<Picture> pictures(row.panels.size());
  run_tasks(std::ssize(pictures), [&](Index i) {
    const Panel& panel = row.panels[i];
    pictures[i] = {.width = panel.width, .height = panel.height, .palette = palette};
    pictures[i].bytes.resize(panel.values.size());
    std::ranges::transform(panel.values, pictures[i].bytes.begin(), [low, steps](float value) {
      const float half_up = std::clamp((value - low) * steps + 0.5F, 0.0F, levels - 1.0F);
      return std::uint8_t(std::isnan(half_up) ? float(levels) : half_up);
    });
  });
  return pictures;
}

std::string picture_figure(std::string_view caption, const PanelRow& row,
                           const std::vector<Picture>& pictures, std::size_t shown) {
  const Panel& panel = row.panels.front();
  const double longest = std::max(panel.across.range.length(), panel.up.range.length());
  const double width = side * std::max(0.25, panel.across.range.length() / longest);
  const double height = side * std::max(0.25, panel.up.range.length() / longest);
  std::vector<std::string> images(pictures.size());
  run_tasks(std::ssize(pictures), [&](Index i) {
    std::string attributes = box(left, width, height);
    if (pictures.size() > 1) attributes += fmt::format(" data-slice='{}'", i);
    if (std::size_t(i) != shown) attributes += " display='none'";
    images[i] = image(pictures[i], attributes);
  });
  std::string drawing;
  for (const std::string& one : images) drawing += one;
  const double bar_height = std::max(height, side / 2);
  return figure(caption, bar_height,
                drawing + axes(panel.across, panel.up, width, height) +
                    colour_bar(row, left + width + bar_gap, bar_height));
}

std::string line_figure(std::string_view caption, const std::vector<std::vector<double>>& series,
                        const std::string& across, const std::string& up) {
  Range steps{0, 2};
  Range values{0, 0};
  for (const std::vector<double>& line : series) {
    steps.high = std::max(steps.high, double(line.size()));
    for (const double value : line) values.high = std::max(values.high, 1.05 * value);
  }
  if (values.high == 0) values.high = 1;
  const double width = side + room_right / 2;
  std::string drawing = axes({steps, across}, {values, up}, width, side);
  for (const std::vector<double>& line : series) {
    drawing += "<polyline points='";
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (!std::isfinite(line[i])) continue;
      drawing += fmt::format("{:.1f},{:.1f} ", left + width * steps.share(double(i + 1)),
                             top + side * (1 - values.share(line[i])));
    }
    drawing += "'/>\n";
  }
  return figure(caption, side, drawing);
}

}  // namespace recon
