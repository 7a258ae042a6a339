#pragma once

#include <string_view>

#include "imaging/colormap.hpp"
#include "io/figure/font.hpp"
#include "io/images/png.hpp"

namespace recon {

/// Pixels from the top left.
struct Spot {
  double x = 0;
  double y = 0;
};

/// Pixels from the top left.
struct Rectangle {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;

  [[nodiscard]] int right() const { return left + width; }
  [[nodiscard]] int bottom() const { return top + height; }
};

struct TextStyle {
  double height = 12;   ///< of a capital, in pixels
  double anchor = 0.5;  ///< the share of the text's width that lies before its position
  bool upward = false;
};

/// A white RGB picture to draw on. What falls outside it is cut off.
class Canvas {
 public:
  Canvas(int width, int height);

  void paint(int x, int y, Rgb colour);
  void fill(Rectangle area);
  /// A line of one pixel just outside the area.
  void outline(Rectangle area);
  /// Anti-aliased, with the middle of a capital's height at `position`.
  void write(std::string_view text, Spot position, TextStyle style = {});

  [[nodiscard]] const Picture& picture() const { return picture_; }

 private:
  [[nodiscard]] bool contains(int x, int y) const {
    return x >= 0 && y >= 0 && x < picture_.width && y < picture_.height;
  }
  void darken(int x, int y, std::uint8_t coverage);

  Picture picture_;
};

}  // namespace recon
