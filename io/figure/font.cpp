#include "io/figure/font.hpp"

#ifdef RECON_FONT

#include <bit>
#include <cmath>

#include "kernels/runtime/error.hpp"

#define STBTT_STATIC
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb_truetype.h>

// The font is part of the program, which then needs no file. Its pages load only when text is set.
asm(".pushsection .rodata\n"
    "recon_font_file: .incbin \"" RECON_FONT
    "\"\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const unsigned char recon_font_file[];

namespace recon {
namespace {

struct Font {
  Font() {
    if (stbtt_InitFont(&info, recon_font_file, 0) == 0 ||
        stbtt_GetCodepointBox(&info, 'H', nullptr, nullptr, nullptr, &capital_height) == 0) {
      throw Error("the font of this build is not a TrueType file with Latin letters");
    }
  }

  stbtt_fontinfo info{};
  int capital_height = 0;  ///< in the font's units
};

const Font& font() {
  static const Font embedded;
  return embedded;
}

/// Removes the first character of UTF-8 text and returns its code point, or U+FFFD for a bad byte.
int take_code_point(std::string_view& text) {
  constexpr int replacement = 0xFFFD;
  const auto lead = std::uint8_t(text.front());
  const int length = std::countl_one(lead);
  text.remove_prefix(1);
  if (length == 0) return lead;
  if (length == 1 || length > 4) return replacement;
  int code = lead & (0x7F >> length);
  for (int k = 1; k < length; ++k) {
    if (text.empty() || (text.front() & 0xC0) != 0x80) return replacement;
    code = code << 6 | (text.front() & 0x3F);
    text.remove_prefix(1);
  }
  return code;
}

}  // namespace

bool has_font() { return true; }

Lettering letter(std::string_view text) {
  const auto& [info, capital_height] = font();
  Lettering lettering;
  double pen = 0;
  while (!text.empty()) {
    const int index = stbtt_FindGlyphIndex(&info, take_code_point(text));
    if (!lettering.glyphs.empty())
      pen += stbtt_GetGlyphKernAdvance(&info, lettering.glyphs.back().index, index);
    lettering.glyphs.push_back({index, pen / capital_height});
    int advance = 0;
    stbtt_GetGlyphHMetrics(&info, index, &advance, nullptr);
    pen += advance;
  }
  lettering.width = pen / capital_height;
  return lettering;
}

std::vector<InkedPixel> rasterize(const Lettering& lettering, double height) {
  const auto& [info, capital_height] = font();
  const auto scale = float(height / capital_height);
  std::vector<InkedPixel> pixels;
  std::vector<std::uint8_t> bitmap;
  for (const auto [index, x] : lettering.glyphs) {
    const int origin = int(std::floor(x * height));
    const auto shift = float(x * height - origin);
    int left = 0, top = 0, right = 0, bottom = 0;
    stbtt_GetGlyphBitmapBoxSubpixel(&info, index, scale, scale, shift, 0, &left, &top, &right,
                                    &bottom);
    const int columns = right - left;
    const int rows = bottom - top;
    bitmap.assign(std::size_t(columns) * rows, 0);
    stbtt_MakeGlyphBitmapSubpixel(&info, bitmap.data(), columns, rows, columns, scale, scale, shift,
                                  0, index);
    for (int at = 0; at < columns * rows; ++at) {
      if (bitmap[at] != 0)
        pixels.push_back({origin + left + at % columns, top + at / columns, bitmap[at]});
    }
  }
  return pixels;
}

}  // namespace recon

#else

namespace recon {

bool has_font() { return false; }
Lettering letter(std::string_view /*text*/) { return {}; }
std::vector<InkedPixel> rasterize(const Lettering& /*lettering*/, double /*height*/) { return {}; }

}  // namespace recon

#endif
