#include "imaging/value_range.hpp"

#include <algorithm>
#include <cmath>

namespace recon {

ValueRange widened(ValueRange range, const Frames& frames) {
  with_pixel_type(frames.type, [&]<class T>(T) {
    for (const double value : std::span(static_cast<const T*>(frames.data), frames.shape.size())) {
      if (std::isfinite(value)) range = {std::min(range.low, value), std::max(range.high, value)};
    }
  });
  return range;
}

ValueRange drawable(ValueRange range) {
  if (range.low > range.high) return {};
  if (range.low == range.high) range.high += std::max(1.0, std::abs(range.low));
  return range;
}

std::optional<ValueRange> range_of(PixelType type) {
  if (type == PixelType::float32) return std::nullopt;
  return with_pixel_type(type, []<class T>(T) {
    return ValueRange{std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()};
  });
}

}  // namespace recon
