#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "io/arrays/stored_array.hpp"

// Matches a stored array's axes, by their lengths, to the axes that a reader expects.

namespace recon {

/// An axis that a reader expects.
struct Axis {
  std::string name;
  Index least = 1;
  Index most = INT32_MAX;
  bool optional = false;  ///< it may be left out, whatever its length would be

  static Axis of(std::string name, Index length) { return {std::move(name), length, length}; }
};

/// For each expected axis, in their order.
struct Arrangement {
  Shape lengths;
  std::vector<int> stored;         ///< the stored axis; -1 for one that was left out
  std::vector<std::string> names;  ///< the expected axes, in the order that MATLAB or NumPy shows
  bool as_listed = false;          ///< whether that is their expected order

  /// Whether the values are stored in the expected order.
  [[nodiscard]] bool is_plain() const;
  /// The steps along the expected axes, in a part of the stored array with this shape.
  [[nodiscard]] Shape strides(const Shape& shape) const;
};

/// The shape as its author sees it: reversed for MATLAB's column-major arrays.
Shape shown_shape(const StoredArray& array);

/// Every way in which the array's lengths fit, axes of length 1 apart. One in the expected order
/// comes first.
std::vector<Arrangement> arrangements(const StoredArray& array, const std::vector<Axis>& axes);

/// Such as "(256, 2 or 3)" or "(3, 5, time)".
std::string to_string(const std::vector<Axis>& axes);

/// Copies `count` rows, from `first` on, of an array with these lengths and strides.
template <class T>
void gather_rows(const T* from, const Shape& lengths, const Shape& strides, Index first,
                 Index count, T* to) {
  const Index width = lengths.back();
  const Index step = strides.back();
  // Rows that are copied side by side share the cache lines of a transposed array.
  constexpr Index side = 32;
  const Index run = step == 1 ? width : side;
#pragma omp parallel for if (count * width > 65536)
  for (Index top = 0; top < count; top += side) {
    const Index rows = std::min(side, count - top);
    std::array<const T*, side> starts;
    for (Index row = 0; row < rows; ++row)
      starts[row] = from + row_offset(lengths, strides, first + top + row);
    for (Index left = 0; left < width; left += run) {
      const Index right = std::min(width, left + run);
      for (Index row = 0; row < rows; ++row) {
        for (Index i = left; i < right; ++i) to[(top + row) * width + i] = starts[row][i * step];
      }
    }
  }
}

}  // namespace recon
