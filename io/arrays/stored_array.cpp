#include "io/arrays/stored_array.hpp"

#include "io/arrays/size_limits.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

class MemoryArray final : public StoredArray {
 public:
  MemoryArray(Description description, std::vector<double> values)
      : StoredArray(std::move(description)), values_(std::move(values)) {}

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
      StoredArray::Description{std::move(where), std::move(shape), hdf5::number_type<double>},
      std::move(values));
}

void copy_slab(NumberType from_type, const void* from, const Shape& shape, NumberType to_type,
               void* to, const Slab& slab) {
  const hdf5::Converter convert = converter(from_type, to_type);
  const Shape strides = strides_of(shape);
  const Index start = hdf5::flat_index(slab.start, shape);
  const Index count = product(slab.count);
  const Index run = slab.count == shape ? count : slab.count.back();
  for (Index done = 0; done < count; done += run) {
    const Index row = start + row_offset(slab.count, strides, done / run);
    convert(static_cast<const std::byte*>(from) + row * from_type.bytes, run,
            static_cast<std::byte*>(to) + done * to_type.bytes);
  }
}

}  // namespace recon
