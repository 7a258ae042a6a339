#include "io/figure/canvas.hpp"

#include <algorithm>
#include <cmath>

namespace recon {
namespace {

constexpr std::uint8_t paper = 255;
constexpr std::uint8_t ink = 30;

double distance(Spot spot, Stroke stroke) {
  const Spot step{stroke.to.x - stroke.from.x, stroke.to.y - stroke.from.y};
  const Spot offset{spot.x - stroke.from.x, spot.y - stroke.from.y};
  const double along =
      (offset.x * step.x + offset.y * step.y) / (step.x * step.x + step.y * step.y + 1e-12);
  const double t = std::clamp(along, 0.0, 1.0);
  return std::hypot(offset.x - t * step.x, offset.y - t * step.y);
}

}  // namespace

Canvas::Canvas(int width, int height)
    : picture_{width, height, 3, 8,
               std::vector<std::uint8_t>(std::size_t{3} * width * height, paper)} {}

void Canvas::paint(int x, int y, Rgb colour) {
  if (x < 0 || y < 0 || x >= picture_.width || y >= picture_.height) return;
  std::ranges::copy(colour, &picture_.bytes[3 * (std::size_t(y) * picture_.width + x)]);
}

void Canvas::fill(Rectangle area) {
  for (int y = area.top; y < area.bottom(); ++y) {
    for (int x = area.left; x < area.right(); ++x) paint(x, y, {ink, ink, ink});
  }
}

void Canvas::outline(Rectangle area) {
  for (const int y : {area.top - 1, area.bottom()}) fill({area.left - 1, y, area.width + 2, 1});
  for (const int x : {area.left - 1, area.right()}) fill({x, area.top, 1, area.height});
}

void Canvas::draw(Stroke stroke, double thickness) {
  const auto [left, right] = std::minmax(stroke.from.x, stroke.to.x);
  const auto [top, bottom] = std::minmax(stroke.from.y, stroke.to.y);
  const int last_x = std::min(picture_.width - 1, int(right + thickness));
  const int last_y = std::min(picture_.height - 1, int(bottom + thickness));
  for (int y = std::max(0, int(top - thickness)); y <= last_y; ++y) {
    for (int x = std::max(0, int(left - thickness)); x <= last_x; ++x) {
      const double cover =
          std::clamp((thickness + 1) / 2 - distance({x + 0.5, y + 0.5}, stroke), 0.0, 1.0);
      // The darker one wins, so that strokes do not thicken where they join.
      const auto grey = std::uint8_t(std::lround(paper + cover * (ink - paper)));
      if (grey < picture_.bytes[3 * (std::size_t(y) * picture_.width + x)])
        paint(x, y, {grey, grey, grey});
    }
  }
}

void Canvas::write(std::string_view text, Spot position, TextStyle style) {
  const Lettering lettering = letter(text);
  const auto place = [&](Spot spot) {
    const double along = style.height * (spot.x - style.anchor * lettering.width);
    const double up = style.height * (spot.y - 0.5);
    return style.upward ? Spot{position.x - up, position.y - along}
                        : Spot{position.x + along, position.y - up};
  };
  for (const Stroke& stroke : lettering.strokes)
    draw({place(stroke.from), place(stroke.to)}, 0.115 * style.height);
}

}  // namespace recon
