#pragma once

// Arrays of any rank and type of number, with the last axis fastest.

#include <string>
#include <type_traits>
#include <vector>

#include "kernels/runtime/portable.hpp"

namespace recon::hdf5 {

/// Slowest axis first; empty for a scalar.
using Shape = std::vector<Index>;

/// Such as "(256, 2)".
std::string to_string(const Shape& shape);

struct NumberType {
  bool is_float = false;
  bool is_signed = false;
  int bytes = 0;

  friend bool operator==(NumberType, NumberType) = default;
};

template <class T>
inline constexpr NumberType number_type{std::is_floating_point_v<T>, std::is_signed_v<T>,
                                        sizeof(T)};

/// A box within a dataset. The default is all of it.
struct Slab {
  Shape start;
  Shape count;
};

Index product(const Shape& shape);

/// The steps between neighbours along each axis of an array without gaps.
Shape strides_of(const Shape& shape);

Index flat_index(const Shape& position, const Shape& shape);
Shape position_of(Index flat, const Shape& shape);

/// Where a row starts, of an array with these lengths and strides. Rows run along the last axis.
Index row_offset(const Shape& lengths, const Shape& strides, Index row);

/// The fewest boxes that cover values `first` … `first + count - 1` of an array, in order.
std::vector<Slab> slabs_covering(const Shape& shape, Index first, Index count);

/// Copies `count` numbers. Integers saturate, and NaN becomes 0 among them.
using Converter = void (*)(const void* from, Index count, void* to);

/// `to` is the same as `from`, or that of double, float, int32 or int16.
Converter converter(NumberType from, NumberType to);

}  // namespace recon::hdf5
