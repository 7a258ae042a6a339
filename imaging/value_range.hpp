#pragma once

#include <limits>
#include <optional>

#include "kernels/imaging/frames.hpp"

namespace recon {

/// The values shown as the two ends of a scale.
struct ValueRange {
  double low = 0;
  double high = 1;
};

inline constexpr ValueRange no_values{std::numeric_limits<double>::infinity(),
                                      -std::numeric_limits<double>::infinity()};

/// `range`, stretched to hold the finite values of frames on the CPU.
ValueRange widened(ValueRange range, const Frames& frames);

/// With low < high, even when it held one value or none.
ValueRange drawable(ValueRange range);

/// All that an integer type can hold.
std::optional<ValueRange> range_of(PixelType type);

}  // namespace recon
