#include "io/hdf5/library.hpp"

#include <hdf5.h>

#include <utility>

namespace recon::hdf5 {
namespace {

std::recursive_mutex mutex;
int depth = 0;
bool is_set_up = false;

}  // namespace

// The error stack and its printer belong to the thread.
LibraryLock::LibraryLock() : held_(mutex) {
  if (depth++ > 0) return;
  if (!std::exchange(is_set_up, true)) {
    H5dont_atexit();  // the exit handler crashes on a file that a full disk kept from closing
    register_lzf();
  }
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

LibraryLock::~LibraryLock() {
  if (--depth == 0) H5Eclear2(H5E_DEFAULT);
}

}  // namespace recon::hdf5
