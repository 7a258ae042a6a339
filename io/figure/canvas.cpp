#include "io/figure/canvas.hpp"

#include <algorithm>
#include <cmath>

namespace recon {
namespace {

constexpr std::uint8_t paper = 255;
constexpr std::uint8_t ink = 30;

}  // namespace

Canvas::Canvas(int width, int height)
    : picture_{width, height, 3, 8,
               std::vector<std::uint8_t>(std::size_t{3} * width * height, paper)} {}

void Canvas::paint(int x, int y, Rgb colour) {
  if (!contains(x, y)) return;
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

void Canvas::darken(int x, int y, std::uint8_t coverage) {
  if (!contains(x, y)) return;
  for (int channel = 0; channel < 3; ++channel) {
    std::uint8_t& value = picture_.bytes[3 * (std::size_t(y) * picture_.width + x) + channel];
    value = std::uint8_t(value + (ink - value) * coverage / 255);
  }
}

void Canvas::write(std::string_view text, Spot position, TextStyle style) {
  const Lettering lettering = letter(text);
  const double before = style.anchor * style.height * lettering.width;
  // The baseline lies between two rows of pixels, which keeps horizontal strokes sharp.
  const int x = int(std::lround(position.x + (style.upward ? style.height / 2 : -before)));
  const int y = int(std::lround(position.y + (style.upward ? before : style.height / 2)));
  for (const InkedPixel pixel : rasterize(lettering, style.height)) {
    if (style.upward) {
      darken(x + pixel.y, y - 1 - pixel.x, pixel.coverage);
    } else {
      darken(x + pixel.x, y + pixel.y, pixel.coverage);
    }
  }
}

}  // namespace recon
