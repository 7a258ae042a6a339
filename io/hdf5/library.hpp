#pragma once

#include <mutex>

namespace recon::hdf5 {

/// Held around all calls to HDF5, which most builds allow only one thread to enter. It may be
/// nested. The first one sets the library up, and each keeps it from printing its errors.
class LibraryLock {
 public:
  LibraryLock();
  LibraryLock(const LibraryLock&) = delete;
  LibraryLock& operator=(const LibraryLock&) = delete;
  ~LibraryLock();

 private:
  std::lock_guard<std::recursive_mutex> held_;
};

/// The number under which h5py's LZF filter is registered with the HDF Group.
inline constexpr int lzf_filter = 32000;

/// Teaches the library to read that filter, in a build with liblzf.
void register_lzf();

}  // namespace recon::hdf5
