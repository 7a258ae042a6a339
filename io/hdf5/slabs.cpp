#include "io/hdf5/slabs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "kernels/runtime/error.hpp"

namespace recon::hdf5 {
namespace {

/// Calls action(T{}) with the one of `Types` that `type` describes.
template <class... Types, class Action>
void with_type(NumberType type, const Action& action) {
  if (!((type == number_type<Types> && (action(Types{}), true)) || ...)) {
    throw Error("cannot convert numbers of {} bytes", type.bytes);
  }
}

template <class To, class From>
To saturated(From value) {
  using ToLimits = std::numeric_limits<To>;
  if constexpr (std::is_floating_point_v<To>) return To(value);
  return std::isnan(double(value))
             ? 0
             : To(std::clamp<double>(value, ToLimits::lowest(), ToLimits::max()));
}

template <class From, class To>
void convert(const void* from, Index count, void* to) {
  if constexpr (std::is_same_v<From, To>) return void(std::memcpy(to, from, count * sizeof(To)));
  for (Index i = 0; i < count; ++i)
    static_cast<To*>(to)[i] = saturated<To>(static_cast<const From*>(from)[i]);
}

}  // namespace

std::string to_string(const Shape& shape) { return fmt::format("({})", fmt::join(shape, ", ")); }

Index product(const Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), Index{1}, std::multiplies{});
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), Index{1}, std::multiplies{});
  return strides;
}

Index row_offset(const Shape& lengths, const Shape& strides, Index row) {
  Index offset = 0;
  for (Index axis = std::ssize(lengths) - 2; axis >= 0; row /= lengths[axis--]) {
    offset += row % lengths[axis] * strides[axis];
  }
  return offset;
}

Index flat_index(const Shape& position, const Shape& shape) {
  return std::inner_product(position.begin(), position.end(), strides_of(shape).begin(), Index{0});
}

Shape position_of(Index flat, const Shape& shape) {
  Shape position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; flat /= shape[axis])
    position[axis] = flat % shape[axis];
  return position;
}

std::vector<Slab> slabs_covering(const Shape& shape, Index first, Index count) {
  const Shape strides = strides_of(shape);
  std::vector<Slab> slabs;
  for (const Index end = first + count; first < end; first += product(slabs.back().count)) {
    Slab& slab = slabs.emplace_back(Slab{position_of(first, shape), shape});
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const Index whole = first % strides[axis] == 0 ? (end - first) / strides[axis] : 0;
      slab.count[axis] = std::clamp<Index>(whole, 1, shape[axis] - slab.start[axis]);
      if (whole > 0) break;
    }
  }
  return slabs;
}

Converter converter(NumberType from, NumberType to) {
  using namespace std;
  Converter found = nullptr;
  with_type<double, float, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t,
            uint64_t>(from, [&]<class From>(From) {
    found = convert<From, From>;
    if (to == from) return;
    with_type<double, float, int32_t, int16_t>(to,
                                               [&]<class To>(To) { found = convert<From, To>; });
  });
  return found;
}

}  // namespace recon::hdf5
