#include "io/hdf5.hpp"

#include <fmt/format.h>
#include <hdf5.h>
#include <hdf5_hl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>

#include "io/size_limits.hpp"
#include "io/version.hpp"
#include "kernels/error.hpp"

namespace recon::hdf5 {
namespace {

static_assert(std::is_same_v<hid_t, std::int64_t>);

constexpr std::string_view creator = "recon";

void prepare_library() {
  // The library's exit handler crashes on a file that could not be closed, as on a full disk.
  [[maybe_unused]] static const herr_t once = H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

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

std::string to_string(const Shape& shape) { return fmt::format("({})", fmt::join(shape, ", ")); }

std::string Object::where() const { return name_.empty() ? file_name_ : file_name_ + ": " + name_; }

Object::Id Object::check(Id result, std::string_view action) const {
  if (result >= 0) return result;
  if (writing_) throw Error("{}: cannot {}: {}", where(), action, failure_reason());
  throw InputError("{}: cannot {}: {}; check that it is a complete HDF5 file", where(), action,
                   failure_reason());
}

std::shared_ptr<Object::Id> Object::own(Id opened, std::string_view action) const {
  return {new Id(check(opened, action)), [](const Id* owned) {
            if (*owned >= 0) H5Idec_ref(*owned);
            delete owned;
          }};
}

std::shared_ptr<Object::Id> Object::find_attribute(const std::string& name) const {
  if (check(H5Aexists(id(), name.c_str()), "list attributes") == 0) return nullptr;
  auto attribute = own(H5Aopen(id(), name.c_str(), H5P_DEFAULT), "open an attribute");
  if (H5Sget_simple_extent_npoints(*own(H5Aget_space(*attribute), "read an attribute")) != 1) {
    throw InputError("{}: the attribute '{}' must be a single value", where(), name);
  }
  return attribute;
}

std::optional<double> Object::number_attribute(const std::string& name) const {
  const auto attribute = find_attribute(name);
  if (!attribute) return {};
  double value = 0;
  if (H5Aread(*attribute, H5T_NATIVE_DOUBLE, &value) < 0) {
    throw InputError("{}: the attribute '{}' must be a number", where(), name);
  }
  return value;
}

std::optional<std::string> Object::text_attribute(const std::string& name) const {
  const auto attribute = find_attribute(name);
  if (!attribute) return {};
  const auto type = own(H5Aget_type(*attribute), "read an attribute");
  if (H5Tget_class(*type) != H5T_STRING) {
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
  const auto type = own(H5Tcopy(H5T_C_S1), "write");
  check(H5Tset_size(*type, H5T_VARIABLE), "write");
  check(H5Tset_cset(*type, H5T_CSET_UTF8), "write");
  const std::string terminated(text);
  const char* const start = terminated.c_str();
  write_attribute(name, *type, static_cast<const void*>(&start));
}

void Object::set_attribute(const std::string& name, double value) const {
  write_attribute(name, H5T_NATIVE_DOUBLE, &value);
}

void Object::set_attribute(const std::string& name, int value) const {
  write_attribute(name, H5T_NATIVE_INT, &value);
}

Shape Dataset::shape() const {
  const auto space = own(H5Dget_space(id()), "read the shape");
  if (H5Sget_simple_extent_type(*space) == H5S_NULL) return {0};
  std::vector<hsize_t> extent(check(H5Sget_simple_extent_ndims(*space), "read the shape"));
  check(H5Sget_simple_extent_dims(*space, extent.data(), nullptr), "read the shape");
  return {extent.begin(), extent.end()};
}

NumberType Dataset::type() const {
  const auto type = own(H5Dget_type(id()), "read the type");
  const H5T_class_t kind = H5Tget_class(*type);
  // h5py stores booleans as an enumeration, which converts like an integer.
  if (kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM) {
    throw InputError("{} does not hold real numbers; save it as integers or floats", where());
  }
  const bool is_float = kind == H5T_FLOAT;
  return {is_float, is_float || H5Tget_sign(*type) != H5T_SGN_NONE, int(H5Tget_size(*type))};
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
  const auto [in_memory, in_file] = select(slab, count);
  if (count == 0) return;
  check(H5Dread(id(), native(type), *in_memory, *in_file, H5P_DEFAULT, values), "read");
}

void Dataset::write(NumberType type, const void* values, Index count, const Slab& slab) const {
  const auto [in_memory, in_file] = select(slab, count);
  if (count == 0) return;
  check(H5Dwrite(id(), native(type), *in_memory, *in_file, H5P_DEFAULT, values), "write");
}

std::optional<Dataset::Place> Dataset::plain_bytes(NumberType type) const {
  const haddr_t offset = H5Dget_offset(id());
  if (offset == HADDR_UNDEF || H5Dget_storage_size(id()) == 0) return {};
  if (H5Tequal(*own(H5Dget_type(id()), "read the type"), native(type)) <= 0) return {};
  std::string path(check(H5Fget_name(id(), nullptr, 0), "find the file"), '\0');
  check(H5Fget_name(id(), path.data(), path.size() + 1), "find the file");
  return Place{path, Index(offset)};
}

void Dataset::make_scale() const {
  check(H5DSset_scale(id(), name_.substr(name_.rfind('/') + 1).c_str()), "write");
}

void Dataset::attach_scale(int axis, const Dataset& scale) const {
  check(H5DSattach_scale(id(), scale.id(), axis), "write");
}

File File::open(const std::filesystem::path& path) {
  prepare_library();
  if (access(path.c_str(), R_OK) != 0) {
    throw InputError("{}: {}; check the path", path.string(), std::strerror(errno));
  }
  if (!std::filesystem::is_regular_file(path)) {
    throw InputError("{} is not a file; check the path", path.string());
  }
  File file;
  file.file_name_ = path.string();
  const auto options = file.own(H5Pcreate(H5P_FILE_ACCESS), "open");
  // A notebook that still has the file open holds a lock, and some cluster file systems have none.
  file.check(H5Pset_file_locking(*options, false, true), "open");
  file.id_ = file.own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, *options), "open");
  return file;
}

File File::for_writing(const std::filesystem::path& path, const std::filesystem::path& shown_as,
                       bool existing) {
  prepare_library();
  File file;
  file.file_name_ = shown_as.string();
  file.writing_ = true;
  const auto options = file.own(H5Pcreate(H5P_FILE_ACCESS), "create");
  file.check(H5Pset_file_locking(*options, false, true), "create");
  // Without this buffer every write fails at once, and not in a destructor that cannot report it.
  file.check(H5Pset_sieve_buf_size(*options, 0), "create");
  file.id_ = file.own(existing ? H5Fopen(path.c_str(), H5F_ACC_RDWR, *options)
                               : H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *options),
                      "create");
  return file;
}

File File::update(const std::filesystem::path& path, const std::filesystem::path& shown_as) {
  return for_writing(path, shown_as, true);
}

File File::create(const std::filesystem::path& path, const std::filesystem::path& shown_as) {
  File file = for_writing(path, shown_as, false);
  file.set_attribute("creator", creator);
  file.set_attribute("version", version());
  return file;
}

void File::remove(const std::string& name) const {
  check(H5Ldelete(id(), name.c_str(), H5P_DEFAULT), "remove " + name);
}

File File::in_memory(const std::string& name) {
  static std::atomic<int> count;  // the library tells open files apart by name
  prepare_library();
  File file;
  file.file_name_ = name;
  const auto options = file.own(H5Pcreate(H5P_FILE_ACCESS), "create");
  file.check(H5Pset_fapl_core(*options, 1 << 20, false), "create");
  const std::string unique = fmt::format("/dev/null/{}", ++count);
  file.id_ = file.own(H5Fcreate(unique.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *options), "create");
  return file;
}

Dataset File::child(const std::string& name) const {
  Dataset found;
  found.file_name_ = file_name_;
  found.name_ = name.starts_with('/') ? name : '/' + name;
  found.writing_ = writing_;
  return found;
}

Dataset File::streamed_dataset(const std::string& name) const {
  Dataset found = dataset(name);
  const Shape shape = found.shape();
  const auto layout = own(H5Dget_create_plist(found.id()), "open");
  if (H5Pget_layout(*layout) != H5D_CHUNKED) return found;
  std::vector<hsize_t> chunk(shape.size());
  check(H5Pget_chunk(*layout, int(chunk.size()), chunk.data()), "open");
  // The cache must hold all chunks that are begun and not finished.
  std::size_t chunks = 1;
  std::size_t values = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (values > 1) chunks *= ceil_div<std::size_t>(shape[axis], chunk[axis]);
    values *= chunk[axis];
  }
  const std::size_t bytes =
      std::min<std::size_t>(2 * chunks * values * found.type().bytes, 1 << 30);
  const auto options = own(H5Pcreate(H5P_DATASET_ACCESS), "open");
  check(H5Pset_chunk_cache(*options, std::min<std::size_t>(100 * chunks + 1, 1'000'003), bytes, 0),
        "open");
  found.id_.reset();  // while it is open, the library keeps its first cache
  found.id_ = found.own(H5Dopen2(id(), name.c_str(), *options), "open");
  return found;
}

std::shared_ptr<Object::Id> File::link_options() const {
  auto options = own(H5Pcreate(H5P_LINK_CREATE), "write");
  check(H5Pset_create_intermediate_group(*options, 1), "write");
  return options;
}

Object File::create_group(const std::string& name) const {
  Object group = child(name);
  group.id_ =
      group.own(H5Gcreate2(id(), name.c_str(), *link_options(), H5P_DEFAULT, H5P_DEFAULT), "write");
  return group;
}

Dataset File::create_dataset(const std::string& name, NumberType type, const Shape& shape) const {
  Dataset created = child(name);
  const auto space = own(new_space(shape), "write");
  created.id_ = created.own(H5Dcreate2(id(), name.c_str(), native(type), *space, *link_options(),
                                       H5P_DEFAULT, H5P_DEFAULT),
                            "write");
  return created;
}

void File::close() {
  check(H5Fflush(id(), H5F_SCOPE_LOCAL), "write");
  check(H5Fclose(std::exchange(*id_, H5I_INVALID_HID)), "write");
}

bool has_signature(const std::filesystem::path& path) {
  prepare_library();
  return H5Fis_hdf5(path.c_str()) > 0;
}

bool written_by_recon(const std::filesystem::path& path) {
  try {
    return File::open(path).text_attribute("creator") == creator;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace recon::hdf5
