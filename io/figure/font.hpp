#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace recon {

/// A line of text set in DejaVu Sans. Lengths are in heights of a capital.
struct Lettering {
  struct Glyph {
    int index = 0;  ///< in the font; 0 is the box that stands for a character it lacks
    double x = 0;
  };
  std::vector<Glyph> glyphs;
  double width = 0;
};

/// One pixel of text, from the left end of the baseline, with y down.
struct InkedPixel {
  int x = 0;
  int y = 0;
  std::uint8_t coverage = 0;  ///< 255 is full
};

/// False in a build without stb_truetype or the font. All text is then empty.
bool has_font();

/// Sets UTF-8 text, with kerning.
Lettering letter(std::string_view text);

/// The anti-aliased pixels of the text when a capital is `height` pixels high.
std::vector<InkedPixel> rasterize(const Lettering& lettering, double height);

}  // namespace recon
