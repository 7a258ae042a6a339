#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/hdf5/hdf5.hpp"

namespace recon {

using hdf5::NumberType;
using hdf5::product;
using hdf5::row_offset;
using hdf5::Shape;
using hdf5::Slab;
using hdf5::strides_of;

/// An array of numbers in a file of any format. Its shape and slabs are in the order of storage,
/// slowest axis first.
class StoredArray {
 public:
  struct Description {
    std::string where;  ///< such as "scan.mat: times", to begin a message with
    Shape shape;
    NumberType type;
    bool reversed = false;  ///< column-major: users list the axes in reverse, as in MATLAB
  };

  explicit StoredArray(Description description) : description_(std::move(description)) {}
  virtual ~StoredArray() = default;

  [[nodiscard]] const std::string& where() const { return description_.where; }
  [[nodiscard]] const Shape& shape() const { return description_.shape; }
  [[nodiscard]] NumberType type() const { return description_.type; }
  [[nodiscard]] bool is_reversed() const { return description_.reversed; }

  /// The number of values; InputError when `bytes_each` of them would not fit in memory.
  [[nodiscard]] Index size(std::size_t bytes_each = 0) const;
  [[nodiscard]] Slab whole() const { return {Shape(shape().size()), shape()}; }

  /// Converts to `type`, which is that of double, float, int32 or int16.
  virtual void read(NumberType type, void* values, const Slab& slab) const = 0;

  template <class T>
  [[nodiscard]] std::vector<T> values() const {
    std::vector<T> all = large_vector<T>(size(sizeof(T)));
    if (!all.empty()) read(hdf5::number_type<T>, all.data(), whole());
    return all;
  }

  /// The dataset behind it, which may have attributes; null in other formats.
  [[nodiscard]] virtual const hdf5::Dataset* dataset() const { return nullptr; }

 private:
  Description description_;
};

using SharedArray = std::shared_ptr<const StoredArray>;

SharedArray array_in_memory(std::string where, Shape shape, std::vector<double> values);

/// Serves StoredArray::read from an array that lies in memory.
void copy_slab(NumberType from_type, const void* from, const Shape& shape, NumberType to_type,
               void* to, const Slab& slab);

}  // namespace recon
