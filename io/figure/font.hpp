#pragma once

#include <string_view>
#include <vector>

namespace recon {

struct Spot {
  double x = 0;
  double y = 0;
};

struct Stroke {
  Spot from;
  Spot to;
};

/// Text as pen strokes. It starts at the origin on its baseline, y is up, and capitals are 1 high.
struct Lettering {
  std::vector<Stroke> strokes;
  double width = 0;
};

/// Knows digits, small letters, and the capitals and signs that figures use; others leave a gap.
Lettering letter(std::string_view text);

}  // namespace recon
