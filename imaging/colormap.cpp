// The maps are paths through Oklab (Ottosson, 2020), where distance follows perceived difference.

#include "imaging/colormap.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace recon {
namespace {

struct Oklch {
  double lightness;
  double chroma;
  double hue_degrees;
};

Oklch path(Colormap map, double t) {
  const double arch = std::sin(std::numbers::pi * t);
  const double from_middle = std::abs(2 * t - 1);
  switch (map) {
    case Colormap::sequential:
      return {std::lerp(0.28, 0.93, t), std::lerp(0.12, 0.19, t) - 0.055 * arch,
              std::lerp(305, 100, t)};
    case Colormap::heat:
      return {std::lerp(0.08, 0.98, t), 0.02 + 0.04 * t + 0.15 * arch, std::lerp(-55, 110, t)};
    case Colormap::diverging:
      return {std::lerp(0.97, 0.42, from_middle), 0.15 * std::sin(1.8 * from_middle),
              t < 0.5 ? std::lerp(240, 260, from_middle) : std::lerp(45, 22, from_middle)};
    case Colormap::grey:
      break;
  }
  return {t, 0, 0};
}

std::uint8_t srgb_byte(double linear) {
  const double x = std::clamp(linear, 0.0, 1.0);
  return std::lround(255 * (x <= 0.0031308 ? 12.92 * x : 1.055 * std::pow(x, 1 / 2.4) - 0.055));
}

Rgb to_srgb(Oklch colour) {
  const double hue = colour.hue_degrees * std::numbers::pi / 180;
  const double a = colour.chroma * std::cos(hue);
  const double b = colour.chroma * std::sin(hue);
  const double l = std::pow(colour.lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = std::pow(colour.lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = std::pow(colour.lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  return {srgb_byte(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
          srgb_byte(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
          srgb_byte(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

}  // namespace

Rgb colour_at(Colormap map, double fraction) {
  return to_srgb(path(map, fraction > 0 ? std::min(fraction, 1.0) : 0));
}

std::array<Rgb, 256> colour_table(Colormap map) {
  std::array<Rgb, 256> table{};
  for (int index = 0; Rgb & colour : table) colour = colour_at(map, index++ / 255.0);
  return table;
}

}  // namespace recon
