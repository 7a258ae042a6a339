#include "io/figure/font.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <sstream>

namespace recon {
namespace {

/// A path is a run of commands: "M x y" lifts the pen to a point, "L x y" draws to one, and
/// "A x y rx ry from to" draws on to and along an elliptic arc, between angles in degrees. "Z" only
/// lifts the pen. Capitals are 10 high and small letters 7.
struct Glyph {
  char character;
  double width;
  const char* path;
};

constexpr Glyph glyphs[] = {
    {'0', 5.6, "A2.8 5 2.8 5 0 360"},
    {'1', 5.6, "M.8 7.8 L3.4 10 L3.4 0"},
    {'2', 5.6, "A2.8 7.4 2.6 2.6 165 -40 L0 0 L5.6 0"},
    {'3', 5.6, "A2.7 7.7 2.5 2.3 155 -90 A2.7 2.7 2.9 2.7 90 -155"},
    {'4', 5.6, "M4.4 0 L4.4 10 L-.2 2.8 L6 2.8"},
    {'5', 5.6, "M5.1 10 L.9 10 A2.6 3.2 3 3.2 135 -150"},
    {'6', 5.6, "A3.6 4.6 3.6 5.4 70 180 A2.8 3.1 2.8 3.1 180 540"},
    {'7', 5.6, "M0 10 L5.6 10 L1.8 0"},
    {'8', 5.6, "A2.8 7.7 2.4 2.3 -90 270 A2.8 2.7 2.8 2.7 90 450"},
    {'9', 5.6, "A2 5.4 3.6 5.4 -110 0 A2.8 6.9 2.8 3.1 0 360"},
    {'a', 5, "A2.6 5 2.4 2 155 0 L5 0 M5 4 A2.4 2 2.4 2 90 340"},
    {'b', 5.4, "M0 10.4 L0 0 Z A2.7 3.5 2.7 3.5 0 360"},
    {'c', 4.8, "A2.9 3.5 2.9 3.5 48 312"},
    {'d', 5.4, "M5.4 10.4 L5.4 0 Z A2.7 3.5 2.7 3.5 0 360"},
    {'e', 5.4, "M0 3.7 A2.8 3.5 2.8 3.5 3 318"},
    {'f', 3.4, "A3 8.6 1.8 1.8 70 180 L1.2 0 M-.2 7 L3.4 7"},
    {'g', 5.4, "M5.4 7 A2.8 -.4 2.6 2.6 0 -150 Z A2.7 3.6 2.7 3.4 0 360"},
    {'h', 5, "M0 10.4 L0 0 Z A2.5 4.6 2.5 2.4 180 0 L5 0"},
    {'i', 0.2, "M0 0 L0 7 M0 9.6 L0 9.9"},
    {'j', 1.2, "M1 7 A-.6 -1.4 1.6 1.6 0 -90 M1 9.6 L1 9.9"},
    {'k', 4.6, "M0 10.4 L0 0 M4.2 7 L0 2.8 M1.5 4.2 L4.6 0"},
    {'l', 0.2, "M0 0 L0 10.4"},
    {'m', 8.4, "M0 7 L0 0 Z A2.1 4.8 2.1 2.2 180 0 L4.2 0 Z A6.3 4.8 2.1 2.2 180 0 L8.4 0"},
    {'n', 5, "M0 7 L0 0 Z A2.5 4.6 2.5 2.4 180 0 L5 0"},
    {'o', 5.8, "A2.9 3.5 2.9 3.5 0 360"},
    {'p', 5.4, "M0 7 L0 -3 Z A2.7 3.5 2.7 3.5 0 360"},
    {'q', 5.4, "M5.4 7 L5.4 -3 Z A2.7 3.5 2.7 3.5 0 360"},
    {'r', 3, "M0 7 L0 0 Z A2.8 4.2 2.8 2.8 180 80"},
    {'s', 4.6, "A2.3 5.3 2.2 1.7 25 260 A2.3 1.8 2.4 1.8 80 -160"},
    {'t', 3.4, "M1.1 9.2 A2.7 1.6 1.6 1.6 180 295 M-.3 7 L3.4 7"},
    {'u', 5, "M0 7 A2.5 2.4 2.5 2.4 180 360 M5 7 L5 0"},
    {'v', 5.2, "M0 7 L2.6 0 L5.2 7"},
    {'w', 8, "M0 7 L2 0 L4 7 L6 0 L8 7"},
    {'x', 5, "M0 7 L5 0 M0 0 L5 7"},
    {'y', 5.2, "M0 7 L2.6 0 M5.2 7 L1.7 -2.6 L.4 -3"},
    {'z', 4.8, "M.2 7 L4.8 7 L0 0 L4.8 0"},
    {'A', 7.4, "M0 0 L3.7 10 L7.4 0 M1.2 3.1 L6.2 3.1"},
    {'B', 6, "M0 0 L0 10 A3.2 7.7 2.3 2.3 90 -90 L0 5.4 A3.3 2.7 2.7 2.7 90 -90 L0 0"},
    {'E', 5.6, "M5.6 10 L0 10 L0 0 L5.6 0 M0 5.3 L5 5.3"},
    {'H', 6.6, "M0 0 L0 10 M6.6 0 L6.6 10 M0 5.2 L6.6 5.2"},
    {'M', 8.4, "M0 0 L0 10 L4.2 1 L8.4 10 L8.4 0"},
    {'R', 6, "M0 0 L0 10 A3.1 7.3 2.7 2.7 90 -90 L0 4.6 M3.1 4.6 L6 0"},
    {'S', 6, "A3 7.6 2.8 2.4 25 260 A3 2.6 3.1 2.6 80 -160"},
    {'T', 6, "M0 10 L7 10 M3.5 10 L3.5 0"},
    {'(', 2.2, "A5.4 4 5.4 8 128 232"},
    {')', 2.2, "A-3.2 4 5.4 8 52 -52"},
    {'/', 3.4, "M0 -1.2 L3.4 10.4"},
    {'.', 0.6, "A.3 .3 .25 .25 0 360"},
    {',', 0.8, "M.7 .6 L0 -1.8"},
    {'-', 5, "M0 4.4 L5 4.4"},
    {'+', 5.6, "M0 4.4 L5.6 4.4 M2.8 1.6 L2.8 7.2"},
    {'=', 5.6, "M0 3 L5.6 3 M0 6 L5.6 6"},
};

void trace(const char* path, Lettering& lettering) {
  Spot pen;
  bool down = false;
  const auto draw_to = [&](double x, double y) {
    const Spot spot{lettering.width + x / 10, y / 10};
    if (down) lettering.strokes.push_back({pen, spot});
    pen = spot;
    down = true;
  };
  std::istringstream commands(path);
  for (char command = 0; commands >> command;) {
    if (command == 'M' || command == 'Z') down = false;
    if (command == 'Z') continue;
    double x = 0, y = 0, rx = 0, ry = 0, from = 0, to = 0;
    commands >> x >> y;
    if (command == 'A') commands >> rx >> ry >> from >> to;
    const int steps = 1 + int(std::abs(to - from) / 20);
    for (int step = 0; step <= steps; ++step) {
      const double angle = (from + (to - from) * step / steps) * std::numbers::pi / 180;
      draw_to(x + rx * std::cos(angle), y + ry * std::sin(angle));
    }
  }
}

}  // namespace

Lettering letter(std::string_view text) {
  constexpr double gap = 0.24;
  Lettering lettering;
  for (const char character : text) {
    const Glyph* const glyph = std::ranges::find(glyphs, character, &Glyph::character);
    const bool known = glyph != std::end(glyphs);
    if (known) trace(glyph->path, lettering);
    lettering.width += (known ? glyph->width / 10 : gap) + gap;
  }
  lettering.width -= gap;
  return lettering;
}

}  // namespace recon
