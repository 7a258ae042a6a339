#pragma once

#include <optional>
#include <span>

#include "recon/waves/elements.hpp"

namespace recon {

/// The direction from the first point to the farthest, if all lie on that line.
std::optional<Point> direction_of_line(std::span<const Point> points);

/// Faces of a size, in m, for the elements at these points. A scan states no orientations, so they
/// follow from the array's shape: the width lies along a line of elements, and otherwise around the
/// array's axis. The face of a ring's or a cylinder's element looks at that axis, and a bowl's at
/// the middle of its rim.
std::vector<Element> with_faces(std::span<const Point> points, double width, double height);

}  // namespace recon
