// Opening, creating and closing.

#include <hdf5.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "io/hdf5/hdf5.hpp"
#include "io/hdf5/library.hpp"
#include "io/job/version.hpp"
#include "kernels/runtime/error.hpp"

namespace recon::hdf5 {
namespace {

constexpr std::string_view creator = "recon";

}  // namespace

File File::open(const std::filesystem::path& path) {
  const LibraryLock lock;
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
  const LibraryLock lock;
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
  const LibraryLock lock;
  check(H5Ldelete(id(), name.c_str(), H5P_DEFAULT), "remove " + name);
}

File File::in_memory(const std::string& name, const std::string& only) {
  static int count = 0;  // the library tells open files apart by name
  const LibraryLock lock;
  File file;
  file.file_name_ = name;
  file.only_ = only;
  const auto options = file.own(H5Pcreate(H5P_FILE_ACCESS), "create");
  file.check(H5Pset_fapl_core(*options, 1 << 20, false), "create");
  const std::string unique = fmt::format("/dev/null/{}", ++count);
  file.id_ = file.own(H5Fcreate(unique.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *options), "create");
  return file;
}

Dataset File::child(const std::string& name) const {
  Dataset found;
  found.file_name_ = file_name_;
  found.name_ = name == "." ? name_ : name.starts_with('/') ? name : name_ + '/' + name;
  found.only_ = only_;
  found.writing_ = writing_;
  return found;
}

Dataset File::streamed_dataset(const std::string& name) const {
  const LibraryLock lock;
  Dataset found = dataset(name);
  const Shape shape = found.shape();
  const auto layout = own(H5Dget_create_plist(found.id()), "open");
  if (H5Pget_layout(*layout) != H5D_CHUNKED) {
    found.read_directly({}, 0);
    return found;
  }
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
  found.read_directly({chunk.begin(), chunk.end()}, Index(chunks));
  return found;
}

std::shared_ptr<Object::Id> File::link_options() const {
  auto options = own(H5Pcreate(H5P_LINK_CREATE), "write");
  check(H5Pset_create_intermediate_group(*options, 1), "write");
  return options;
}

Object File::create_group(const std::string& name) const {
  const LibraryLock lock;
  Object group = child(name);
  group.id_ =
      group.own(H5Gcreate2(id(), name.c_str(), *link_options(), H5P_DEFAULT, H5P_DEFAULT), "write");
  return group;
}

void File::close() {
  const LibraryLock lock;
  check(H5Fflush(id(), H5F_SCOPE_LOCAL), "write");
  check(H5Fclose(std::exchange(*id_, H5I_INVALID_HID)), "write");
}

bool has_signature(const std::filesystem::path& path) {
  const LibraryLock lock;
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
