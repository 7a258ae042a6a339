// h5py's LZF filter, by liblzf. Debian 12's HDF5 plug-in for it does not load.

#include "io/hdf5/library.hpp"

#ifdef RECON_HAS_LZF
#include <hdf5.h>
#include <liblzf/lzf.h>

#include <utility>

namespace recon::hdf5 {
namespace {

/// The filter's third parameter is the size of a chunk. Returns that, or 0 on failure.
std::size_t unpack(unsigned flags, std::size_t count, const unsigned* parameters, std::size_t bytes,
                   std::size_t* capacity, void** buffer) {
  if ((flags & H5Z_FLAG_REVERSE) == 0 || count < 3) return 0;
  const unsigned size = parameters[2];
  void* other = H5allocate_memory(size, false);
  const bool is_whole = other != nullptr && lzf_decompress(*buffer, bytes, other, size) == size;
  if (is_whole) {
    std::swap(*buffer, other);
    *capacity = size;
  }
  H5free_memory(other);
  return is_whole ? size : 0;
}

}  // namespace

void register_lzf() {
  const H5Z_class2_t filter{.version = H5Z_CLASS_T_VERS,
                            .id = lzf_filter,
                            .decoder_present = 1,
                            .name = "lzf",
                            .filter = unpack};
  H5Zregister(&filter);
}

}  // namespace recon::hdf5

#else
void recon::hdf5::register_lzf() {}
#endif
