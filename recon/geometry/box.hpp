#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/geometry/vec3.hpp"

namespace recon {

/// The smallest box around some points.
struct Box {
  Point low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Point high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  void include(Point point) {
    for (int axis = 0; axis < 3; ++axis) {
      low.at(axis) = std::min(low[axis], point[axis]);
      high.at(axis) = std::max(high[axis], point[axis]);
    }
  }

  [[nodiscard]] Point lengths() const { return high - low; }
  [[nodiscard]] Point middle() const { return 0.5 * (low + high); }
  [[nodiscard]] double longest() const { return std::max({lengths().x, lengths().y, lengths().z}); }
};

}  // namespace recon
