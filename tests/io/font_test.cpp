#include <gmock/gmock.h>

#include <algorithm>
#include <set>
#include <string>

#include "io/figure/canvas.hpp"

namespace recon {
namespace {

constexpr int side = 100;

Picture written(std::string_view text, TextStyle style = {}, Spot position = {50, 50}) {
  Canvas canvas(side, side);
  canvas.write(text, position, style);
  return canvas.picture();
}

/// The bounds of the pixels that are more than half dark.
Rectangle inked_area(const Picture& picture) {
  int left = side, top = side, right = 0, bottom = 0;
  for (int at = 0; at < side * side; ++at) {
    if (picture.bytes[3 * at] > 142) continue;
    left = std::min(left, at % side), right = std::max(right, at % side + 1);
    top = std::min(top, at / side), bottom = std::max(bottom, at / side + 1);
  }
  return {left, top, right - left, bottom - top};
}

class Text : public ::testing::Test {
  void SetUp() override {
    if (!has_font()) GTEST_SKIP() << "built without a font";
  }
};

TEST_F(Text, EveryLetterDigitAndSignHasAShapeOfItsOwn) {
  std::vector<std::string> characters{"µ", "°", "²", "×", "−", "χ", "Δ", "é"};
  for (char ascii = '!'; ascii <= '~'; ++ascii) characters.emplace_back(1, ascii);
  // Neither blank, nor the box that stands for a character that the font lacks.
  std::set shapes{written(" ").bytes, written("\U0010FFFD").bytes};
  ASSERT_EQ(shapes.size(), 2);
  for (const std::string& character : characters) {
    EXPECT_EQ(letter(character).glyphs.size(), 1) << character;
    EXPECT_TRUE(shapes.insert(written(character).bytes).second) << character;
  }
}

TEST_F(Text, HasItsHeightAnchorAndDirection) {
  const Rectangle centred = inked_area(written("HH", {.height = 20}));
  EXPECT_EQ(centred.top, 40);
  EXPECT_EQ(centred.height, 20);
  EXPECT_NEAR(centred.left + centred.width / 2.0, 50, 1);
  EXPECT_NEAR(inked_area(written("HH", {.anchor = 0})).left, 51, 1);
  EXPECT_NEAR(inked_area(written("HH", {.anchor = 1})).right(), 49, 1);

  const Picture across = written("Fg");
  const Picture upward = written("Fg", {.upward = true});
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x)
      ASSERT_EQ(across.bytes[3 * (y * side + x)], upward.bytes[3 * ((side - 1 - x) * side + y)]);
  }
}

TEST_F(Text, IsCutOffAtTheEdges) {
  const Rectangle area = inked_area(written("HHHHHHHHHH", {.height = 20}, {50, 0}));
  EXPECT_EQ(area.top, 0);
  EXPECT_EQ(area.height, 10);
}

TEST_F(Text, BadBytesShowAsReplacementCharacters) {
  EXPECT_EQ(written("\x80 \xE2z \xFF \xC3").bytes, written("\uFFFD \uFFFDz \uFFFD \uFFFD").bytes);
}

}  // namespace
}  // namespace recon
