#pragma once

#include <cstdint>
#include <span>

#include "kernels/runtime/array.hpp"

namespace recon {

/// Turns n counts and one spare value into n + 1 offsets, and returns the last: the total.
Index counts_to_offsets(Array<Index>& counts);

/// Sorts values by key, keeping the order of equal keys, within each [bounds[i], bounds[i + 1]).
/// Built for 64-bit keys with 32-bit values and for 32-bit keys with Segment values.
template <class Key, class Value>
void sort_by_key(Array<Key>& keys, Array<Value>& values, std::span<const Index> bounds);

}  // namespace recon
