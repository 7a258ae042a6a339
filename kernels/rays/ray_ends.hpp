#pragma once

#include <cstdint>

namespace recon {

/// A ray, as two indices into a table of points.
struct alignas(8) RayEnds {
  std::int32_t from;
  std::int32_t to;
};

}  // namespace recon
