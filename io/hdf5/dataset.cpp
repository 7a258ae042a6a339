// Attributes and values.

#include <fmt/format.h>
#include <hdf5.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <cstring>

#include "io/arrays/size_limits.hpp"
#include "io/hdf5/direct_reader.hpp"
#include "io/hdf5/library.hpp"
#include "io/hdf5/packing.hpp"
#include "kernels/runtime/error.hpp"

namespace recon::hdf5 {
namespace {

static_assert(std::is_same_v<hid_t, std::int64_t>);

/// The system's reason if the last failure was in a system call, else the library's innermost.
std::string failure_reason() {
  std::string reason = "unknown HDF5 error";
  const auto keep_last = [](unsigned, const H5E_error2_t* error, void* text) {
    if (error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return herr_t{0};
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep_last, &reason);
  constexpr std::string_view label = "errno = ";
  const auto at = reason.find(label);
  return at == std::string::npos ? reason : std::strerror(std::atoi(&reason[at + label.size()]));
}

hid_t native(NumberType type) {
  if (type.is_float) return type.bytes <= 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  if (type.bytes == 1) return type.is_signed ? H5T_NATIVE_INT8 : H5T_NATIVE_UINT8;
  if (type.bytes == 2) return type.is_signed ? H5T_NATIVE_INT16 : H5T_NATIVE_UINT16;
  if (type.bytes == 4) return type.is_signed ? H5T_NATIVE_INT32 : H5T_NATIVE_UINT32;
  return type.is_signed ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
}

std::vector<hsize_t> sizes(const Shape& shape) { return {shape.begin(), shape.end()}; }

hid_t new_space(const Shape& shape) {
  if (shape.empty()) return H5Screate(H5S_SCALAR);
  return H5Screate_simple(int(shape.size()), sizes(shape).data(), nullptr);
}

}  // namespace

std::string Object::where() const { return name_.empty() ? file_name_ : file_name_ + ": " + name_; }

Object::Id Object::check(Id result, std::string_view action) const {
  if (result >= 0) return result;
  if (writing_) throw Error("{}: cannot {}: {}", where(), action, failure_reason());
  const std::string reason = failure_reason();
  if (reason.find("version") != std::string::npos) {
    throw InputError(
        "{}: cannot {}: {}. It seems to need a later HDF5 than this build's {}.{}.{}; save it for "
        "earlier versions, in h5py without libver=\"latest\"",
        where(), action, reason, H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
  }
  throw InputError("{}: cannot {}: {}; check that it is a complete HDF5 file", where(), action,
                   reason);
}

std::shared_ptr<Object::Id> Object::own(Id opened, std::string_view action) const {
  return {new Id(check(opened, action)), [](const Id* owned) {
            const LibraryLock lock;
            if (*owned >= 0) H5Idec_ref(*owned);
            delete owned;
          }};
}

std::shared_ptr<Object::Id> Object::find_attribute(const std::string& name) const {
  if (check(H5Aexists(id(), name.c_str()), "list attributes") == 0) return nullptr;
  return own(H5Aopen(id(), name.c_str(), H5P_DEFAULT), "open an attribute");
}

Index Object::count_values(Id attribute) const {
  return check(H5Sget_simple_extent_npoints(*own(H5Aget_space(attribute), "read an attribute")),
               "read an attribute");
}

std::vector<double> Object::list_attribute(const std::string& name) const {
  const LibraryLock lock;
  const auto attribute = find_attribute(name);
  if (!attribute) return {};
  const Index count = count_values(*attribute);
  require_memory(8 * double(count), where() + ": " + name);
  std::vector<double> values(count);
  if (count == 0 || H5Aread(*attribute, H5T_NATIVE_DOUBLE, values.data()) < 0) {
    throw InputError("{}: the attribute '{}' must be a number", where(), name);
  }
  return values;
}

std::optional<double> Object::number_attribute(const std::string& name) const {
  const std::vector<double> values = list_attribute(name);
  if (values.size() > 1)
    throw InputError("{}: the attribute '{}' must be a single value", where(), name);
  return values.empty() ? std::nullopt : std::optional(values[0]);
}

std::optional<std::string> Object::text_attribute(const std::string& name) const {
  const LibraryLock lock;
  const auto attribute = find_attribute(name);
  if (!attribute) return {};
  const auto type = own(H5Aget_type(*attribute), "read an attribute");
  if (H5Tget_class(*type) != H5T_STRING || count_values(*attribute) != 1) {
    throw InputError("{}: the attribute '{}' must be text", where(), name);
  }
  if (H5Tis_variable_str(*type) > 0) {
    char* text = nullptr;
    check(H5Aread(*attribute, *type, static_cast<void*>(&text)), "read an attribute");
    const std::unique_ptr<char, herr_t (*)(void*)> owner(text, H5free_memory);
    return text != nullptr ? text : "";
  }
  std::string text(H5Tget_size(*type), '\0');
  check(H5Aread(*attribute, *type, text.data()), "read an attribute");
  return text.substr(0, text.find('\0'));
}

void Object::write_attribute(const std::string& name, Id type, const void* value) const {
  const auto space = own(new_space({}), "write");
  const auto attribute =
      own(H5Acreate2(id(), name.c_str(), type, *space, H5P_DEFAULT, H5P_DEFAULT), "write");
  check(H5Awrite(*attribute, type, value), "write");
}

void Object::set_attribute(const std::string& name, std::string_view text) const {
  const LibraryLock lock;
  const auto type = own(H5Tcopy(H5T_C_S1), "write");
  check(H5Tset_size(*type, H5T_VARIABLE), "write");
  check(H5Tset_cset(*type, H5T_CSET_UTF8), "write");
  const std::string terminated(text);
  const char* const start = terminated.c_str();
  write_attribute(name, *type, static_cast<const void*>(&start));
}

void Object::set_attribute(const std::string& name, double value) const {
  const LibraryLock lock;
  write_attribute(name, H5T_NATIVE_DOUBLE, &value);
}

void Object::set_attribute(const std::string& name, int value) const {
  const LibraryLock lock;
  write_attribute(name, H5T_NATIVE_INT, &value);
}

Shape Dataset::shape() const {
  if (direct_) return shape_;
  const LibraryLock lock;
  const auto space = own(H5Dget_space(id()), "read the shape");
  if (H5Sget_simple_extent_type(*space) == H5S_NULL) return {0};
  std::vector<hsize_t> extent(check(H5Sget_simple_extent_ndims(*space), "read the shape"));
  check(H5Sget_simple_extent_dims(*space, extent.data(), nullptr), "read the shape");
  return {extent.begin(), extent.end()};
}

NumberType Dataset::type() const { return packing_ ? number_type<double> : stored_type(); }

NumberType Dataset::stored_type() const {
  const LibraryLock lock;
  const auto type = own(H5Dget_type(id()), "read the type");
  const H5T_class_t kind = H5Tget_class(*type);
  // h5py stores booleans as an enumeration, which converts like an integer.
  if (kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM) {
    throw InputError("{} does not hold real numbers; save it as integers or floats", where());
  }
  const bool is_float = kind == H5T_FLOAT;
  return {is_float, is_float || H5Tget_sign(*type) != H5T_SGN_NONE, int(H5Tget_size(*type))};
}

bool Dataset::is_complete() const {
  const LibraryLock lock;
  const Shape extent = shape();
  const auto layout = own(H5Dget_create_plist(id()), "open");
  const H5D_layout_t kind = H5Pget_layout(*layout);
  if (kind == H5D_VIRTUAL || std::ranges::count(extent, 0) > 0) return true;
  if (kind != H5D_CHUNKED) return H5Dget_storage_size(id()) > 0;
  std::vector<hsize_t> chunk(extent.size());
  check(H5Pget_chunk(*layout, int(chunk.size()), chunk.data()), "open");
  hsize_t all = 1;
  for (std::size_t axis = 0; axis < extent.size(); ++axis)
    all *= ceil_div<hsize_t>(extent[axis], chunk[axis]);
  hsize_t written = 0;
  check(H5Dget_num_chunks(id(), *own(H5Dget_space(id()), "open"), &written), "count the chunks");
  return written >= all;
}

double Dataset::fill_value() const {
  const LibraryLock lock;
  double value = 0;  // also when it is undefined, and this call fails
  H5Pget_fill_value(*own(H5Dget_create_plist(id()), "open"), H5T_NATIVE_DOUBLE, &value);
  if (packing_) packing_->unpack({&value, 1});
  return value;
}

Index Dataset::size(std::size_t bytes_each) const {
  const Shape extent = shape();
  double count = 1;
  for (const Index length : extent) count *= double(hsize_t(length));
  require_memory(count * double(bytes_each), where() + ": the shape " + to_string(extent));
  return Index(count);
}

struct Dataset::Selection {
  std::shared_ptr<Id> in_memory;
  std::shared_ptr<Id> in_file;
};

Dataset::Selection Dataset::select(const Slab& slab, Index count) const {
  const Shape whole = shape();
  const bool all = slab.count.empty();
  Selection selection{own(new_space(all ? whole : slab.count), "select values"),
                      own(H5Dget_space(id()), "select values")};
  const bool ranks_match = slab.start.size() == whole.size() && slab.count.size() == whole.size();
  if ((!all && !ranks_match) || H5Sget_simple_extent_npoints(*selection.in_memory) != count) {
    throw Error("{}: {} values do not fill the part {} of {}", where(), count,
                to_string(all ? whole : slab.count), to_string(whole));
  }
  if (!all) {
    check(H5Sselect_hyperslab(*selection.in_file, H5S_SELECT_SET, sizes(slab.start).data(), nullptr,
                              sizes(slab.count).data(), nullptr),
          "select values");
  }
  return selection;
}

void Dataset::read(NumberType type, void* values, Index count, const Slab& slab) const {
  if (!packing_ || count == 0) return read_stored(type, values, count, slab);
  std::vector<double> unpacked = large_vector<double>(count);
  read_stored(number_type<double>, unpacked.data(), count, slab);
  packing_->unpack(unpacked);
  converter(number_type<double>, type)(unpacked.data(), count, values);
}

void Dataset::read_stored(NumberType type, void* values, Index count, const Slab& slab) const {
  if (direct_) {
    const Slab part = slab.count.empty() ? Slab{Shape(shape_.size()), shape_} : slab;
    if (count > 0 && count == product(part.count) && direct_->read(type, values, part)) return;
  }
  const LibraryLock lock;
  const auto [in_memory, in_file] = select(slab, count);
  if (count == 0) return;
  check(H5Dread(id(), native(type), *in_memory, *in_file, H5P_DEFAULT, values), "read");
}

void Dataset::write(NumberType type, const void* values, Index count, const Slab& slab) const {
  const LibraryLock lock;
  const auto [in_memory, in_file] = select(slab, count);
  if (count == 0 || !keeps(name_)) return;
  check(H5Dwrite(id(), native(type), *in_memory, *in_file, H5P_DEFAULT, values), "write");
}

void Dataset::read_run(NumberType type, void* values, Index first, Index count) const {
  auto* to = static_cast<std::byte*>(values);
  for (const Slab& slab : slabs_covering(shape(), first, count)) {
    read(type, to, product(slab.count), slab);
    to += product(slab.count) * type.bytes;
  }
}

void Dataset::write_run(NumberType type, const void* values, Index first, Index count) const {
  const auto* from = static_cast<const std::byte*>(values);
  for (const Slab& slab : slabs_covering(shape(), first, count)) {
    write(type, from, product(slab.count), slab);
    from += product(slab.count) * type.bytes;
  }
}

void Dataset::read_directly(const Shape& chunk, Index band) {
  shape_ = shape();
  const NumberType stored = stored_type();
  if (shape_.empty() || H5Tequal(*own(H5Dget_type(id()), "read the type"), native(stored)) <= 0)
    return;
  direct_ = std::make_shared<DirectReader>(id(), stored, shape_, chunk, band);
}

bool Dataset::is_concurrent(NumberType type) const { return direct_ && direct_->serves(type); }

void Dataset::make_scale() const {
  const LibraryLock lock;
  check(H5DSset_scale(id(), name_.substr(name_.rfind('/') + 1).c_str()), "write");
}

void Dataset::attach_scale(int axis, const Dataset& scale) const {
  const LibraryLock lock;
  check(H5DSattach_scale(id(), scale.id(), axis), "write");
}

Dataset File::create_dataset(const std::string& name, NumberType type, const Shape& shape) const {
  const LibraryLock lock;
  Dataset created = child(name);
  const auto space = own(new_space(shape), "write");
  created.id_ = created.own(H5Dcreate2(id(), name.c_str(), native(type), *space, *link_options(),
                                       H5P_DEFAULT, H5P_DEFAULT),
                            "write");
  return created;
}

}  // namespace recon::hdf5
