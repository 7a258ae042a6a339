#pragma once

#include <vector>

#include "kernels/geometry/grid.hpp"
#include "recon/geometry/box.hpp"

namespace recon {

/// A transducer that the waves pass through: a point, a line or a rectangle. It sends from, and
/// hears the mean pressure on, its whole face.
struct Element {
  Point position;
  Point width;   ///< from one side of the face to the other; may be zero
  Point height;  ///< likewise

  void include_face_in(Box& box) const {
    for (const double u : {-0.5, 0.5}) {
      for (const double v : {-0.5, 0.5}) box.include(position + u * width + v * height);
    }
  }
};

/// An element's weight on one cell.
struct Tap {
  Extent cell;
  float weight;
};

/// The weights that give the mean of a field over the element's face, by windowed sinc
/// interpolation (Hicks 2002). A 2D grid sees the face from above.
std::vector<Tap> footprint(const Element& element, const Grid& grid);

}  // namespace recon
