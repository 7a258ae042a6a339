#include "io/arrays/stored_array.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "io/size_limits.hpp"
#include "kernels/error.hpp"

namespace recon {
namespace {

/// Calls action(T{}) with the one of `Types` that `type` describes.
template <class... Types, class Action>
void with_type(NumberType type, const Action& action) {
  if (!((type == hdf5::number_type<Types> && (action(Types{}), true)) || ...)) {
    throw Error("cannot convert numbers of {} bytes", type.bytes);
  }
}

template <class To, class From>
To saturated(From value) {
  using Range = std::numeric_limits<To>;
  if constexpr (std::is_floating_point_v<To> || std::is_same_v<To, From>) return To(value);
  return std::isnan(double(value)) ? 0
                                   : To(std::clamp<double>(value, Range::lowest(), Range::max()));
}

class MemoryArray final : public StoredArray {
 public:
  MemoryArray(Facts facts, std::vector<double> values)
      : StoredArray(std::move(facts)), values_(std::move(values)) {}

  void read(NumberType to_type, void* to, const Slab& slab) const override {
    copy_slab(type(), values_.data(), shape(), to_type, to, slab);
  }

 private:
  std::vector<double> values_;
};

}  // namespace

Index StoredArray::size(std::size_t bytes_each) const {
  double count = 1;
  for (const Index length : shape()) count *= double(std::uint64_t(length));
  const std::string what = fmt::format("{}: the shape {}", where(), hdf5::to_string(shape()));
  require_memory(count * double(bytes_each), what);
  if (count > 0x1p53) throw InputError("{} is larger than any disk; the file is damaged", what);
  return Index(count);
}

SharedArray array_in_memory(std::string where, Shape shape, std::vector<double> values) {
  return std::make_shared<MemoryArray>(
      StoredArray::Facts{std::move(where), std::move(shape), hdf5::number_type<double>},
      std::move(values));
}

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

void copy_slab(NumberType from_type, const void* from, const Shape& shape, NumberType to_type,
               void* to, const Slab& slab) {
  using namespace std;
  const Shape strides = strides_of(shape);
  const Index start = inner_product(strides.begin(), strides.end(), slab.start.begin(), Index{0});
  const Index count = product(slab.count);
  const Index run = slab.count == shape ? count : slab.count.back();
  const auto copy_as = [&]<class From, class To>(From, To) {
    for (Index done = 0; done < count; done += run) {
      const From* const row =
          static_cast<const From*>(from) + start + row_offset(slab.count, strides, done / run);
      transform(row, row + run, static_cast<To*>(to) + done, saturated<To, From>);
    }
  };
  with_type<double, float, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t,
            uint64_t>(from_type, [&](auto stored) {
    with_type<double, float, int32_t, int16_t>(to_type,
                                               [&](auto wanted) { copy_as(stored, wanted); });
  });
}

}  // namespace recon
