// Finding datasets in a file that anyone may have written, without leaving that file.

#include <hdf5.h>

#include <algorithm>

#include "io/arrays/size_limits.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/hdf5/library.hpp"
#include "io/hdf5/packing.hpp"
#include "kernels/runtime/error.hpp"

namespace recon::hdf5 {
namespace {

constexpr const char* own_file_only = "recon reads only the files that its config names";

herr_t decline_link(const char* /*parent*/, const char* /*group*/, const char* /*file*/,
                    const char* /*object*/, unsigned* /*flags*/, hid_t /*options*/, void* met) {
  *static_cast<bool*>(met) = true;
  return -1;
}

/// Calls get(buffer, size), one of the library's functions that return a name's length.
template <class Get>
std::string fetch_name(const Get& get) {
  std::string name(std::max<ssize_t>(0, get(nullptr, 0)), '\0');
  get(name.data(), name.size() + 1);
  return name;
}

}  // namespace

bool File::has(const std::string& name) const {
  const LibraryLock lock;
  if (name == ".") return true;
  bool external = false;
  const auto options = own(H5Pcreate(H5P_LINK_ACCESS), "open");
  check(H5Pset_elink_cb(*options, decline_link, &external), "open");
  for (std::size_t end = 0; end != std::string::npos;) {
    end = name.find('/', end + 1);
    const std::string path = name.substr(0, end);
    if (check(H5Lexists(id(), path.c_str(), *options), "look for " + name) == 0) return false;
    const hid_t opened = H5Oopen(id(), path.c_str(), *options);
    if (external) {
      throw InputError("{} is a link into another file, and {}; name that file there",
                       child(path).where(), own_file_only);
    }
    const H5I_type_t kind = H5Iget_type(*own(opened, "open " + path));
    if (kind != H5I_GROUP && end != std::string::npos) return false;
  }
  return true;
}

Dataset File::dataset(const std::string& name) const {
  const LibraryLock lock;
  Dataset found = open_dataset(name, true);
  if (const Packing packing(found); packing.changes_values())
    found.packing_ = std::make_shared<Packing>(packing);
  return found;
}

Object File::object(const std::string& name) const {
  const LibraryLock lock;
  Object found = child(name);
  if (!has(name)) throw InputError("{} is missing; `h5ls -r` lists what is there", found.where());
  found.id_ = found.own(H5Oopen(id(), name.c_str(), H5P_DEFAULT), "open");
  return found;
}

Dataset File::open_dataset(const std::string& name, bool may_be_virtual) const {
  Dataset found;
  static_cast<Object&>(found) = object(name);
  require_readable(found, may_be_virtual);
  return found;
}

void File::require_readable(const Dataset& dataset, bool may_be_virtual) const {
  if (H5Iget_type(dataset.id()) != H5I_DATASET) {
    throw InputError("{} is a group; it must be an array of numbers", dataset.where());
  }
  const auto layout = dataset.own(H5Dget_create_plist(dataset.id()), "open");
  const auto refuse_outside = [&] {
    throw InputError("{} keeps its values in another file, and {}; copy them in", dataset.where(),
                     own_file_only);
  };
  if (H5Pget_external_count(*layout) != 0) refuse_outside();
  if (H5Pget_layout(*layout) == H5D_VIRTUAL) {
    if (!may_be_virtual)
      throw InputError("{} is virtual twice over; copy its values in", dataset.where());
    std::size_t sources = 0;
    check(H5Pget_virtual_count(*layout, &sources), "open");
    for (std::size_t i = 0; i < sources; ++i) {
      const auto named = [&](auto get) {
        return fetch_name([&](char* to, std::size_t size) { return get(*layout, i, to, size); });
      };
      const std::string source = named(H5Pget_virtual_dsetname);
      // With a % the name is a pattern, which could match a link.
      if (named(H5Pget_virtual_filename) != "." || source.find('%') != std::string::npos)
        refuse_outside();
      std::ignore = open_dataset(source, false);
    }
  } else if (!writing_) {
    require_stored(dataset, *layout);
  }
}

void File::require_stored(const Dataset& dataset, Id layout) {
  for (int i = 0; i < H5Pget_nfilters(layout); ++i) {
    const H5Z_filter_t filter =
        H5Pget_filter2(layout, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    throw InputError(
        "{} is packed with filter {}, which this HDF5 library lacks; save it with gzip, or {}",
        dataset.where(), filter,
        filter == lzf_filter ? "for LZF install liblzf and build recon again"
                             : "put the filter's plugin in HDF5_PLUGIN_PATH");
  }
  const Shape shape = dataset.shape();
  double values = 1;
  for (const Index length : shape) values *= double(hsize_t(length));
  if (values > most_unwritten_values &&
      values > most_values_per_byte * double(H5Dget_storage_size(dataset.id()))) {
    throw InputError("{} has the shape {}, but next to nothing was written to it; save it again",
                     dataset.where(), to_string(shape));
  }
  std::vector<hsize_t> chunk(shape.size(), 1);
  if (H5Pget_layout(layout) == H5D_CHUNKED) H5Pget_chunk(layout, int(chunk.size()), chunk.data());
  auto bytes = double(H5Tget_size(*dataset.own(H5Dget_type(dataset.id()), "read the type")));
  for (const hsize_t length : chunk) bytes *= double(length);
  require_memory(2 * bytes, dataset.where() + ": one chunk");
}

bool File::is_group(const std::string& name) const {
  const LibraryLock lock;
  return H5Iget_type(object(name).id()) == H5I_GROUP;
}

bool File::holds_references(const std::string& name) const {
  const LibraryLock lock;
  const Object found = object(name);
  return H5Iget_type(found.id()) == H5I_DATASET &&
         H5Tequal(*found.own(H5Dget_type(found.id()), "read the type"), H5T_STD_REF_OBJ) > 0;
}

std::optional<File> File::referenced(const std::string& name, Index at) const {
  const LibraryLock lock;
  if (!holds_references(name)) return {};
  const Dataset list = open_dataset(name, false);
  std::vector<hobj_ref_t> references(list.size(sizeof(hobj_ref_t)));
  if (at < 0 || at >= std::ssize(references)) return {};
  list.check(H5Dread(list.id(), H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, references.data()),
             "read");
  File found = *this;
  found.name_ = fmt::format("{}({})", list.name_, at + 1);
  found.id_ = found.own(H5Rdereference2(id(), H5P_DEFAULT, H5R_OBJECT, &references[at]), "open");
  return found;
}

std::vector<std::string> File::dataset_names() const {
  const LibraryLock lock;
  std::vector<std::string> names;
  const auto visit = [](hid_t root, const char* name, const H5L_info_t* link, void* list) {
    H5G_info_t group;
    const bool too_deep = std::ranges::count(std::string_view(name), '/') > most_nesting;
    if (too_deep || link->type != H5L_TYPE_HARD ||
        H5Gget_info_by_name(root, name, &group, H5P_DEFAULT) < 0) {
      static_cast<std::vector<std::string>*>(list)->push_back(std::string("/") + name);
    }
    return herr_t(too_deep);
  };
  check(H5Lvisit(id(), H5_INDEX_NAME, H5_ITER_INC, visit, &names), "list the datasets");
  return names;
}

}  // namespace recon::hdf5
