#pragma once

#include <string>
#include <vector>

#include "io/figure/canvas.hpp"

namespace recon {

struct Range {
  double low = 0;
  double high = 1;

  [[nodiscard]] double length() const { return high - low; }
  [[nodiscard]] double share(double value) const { return (value - low) / length(); }
};

struct Scale {
  Range range;
  std::string label;
};

/// Values at the pixels of a plot, in rows from the top, with its axes.
struct Panel {
  int width = 0;
  int height = 0;
  std::vector<float> values;
  Scale across;
  Scale up;
  std::string title;
};

/// Panels side by side that share a colour bar.
struct PanelRow {
  std::vector<Panel> panels;
  Scale colours;
  Colormap colormap = Colormap::sequential;
};

/// Multiples of 1, 2 or 5 times a power of ten within the range, `most` of them or fewer.
std::vector<double> round_ticks(Range range, int most);

/// Map coordinates need more digits, because their ticks differ only in the last ones.
std::string tick_label(double value, Range range);

Picture plot(const std::vector<PanelRow>& rows);

}  // namespace recon
