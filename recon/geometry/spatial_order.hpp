#pragma once

#include <span>
#include <vector>

#include "kernels/geometry/vec3.hpp"

namespace recon {

/// Each point's rank along a Z-order curve, from 0. Points that coincide share a rank.
std::vector<std::int32_t> spatial_ranks(std::span<const Point> points);

}  // namespace recon
