#include "kernels/runtime/large_vector.hpp"

#include <sys/mman.h>

#include <memory>

namespace recon {

void prefault(void* memory, std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  if (std::align(huge_page, huge_page, memory, bytes) == nullptr) return;
  const std::size_t pages = bytes / huge_page;
  // Both calls are advice: where the system declines, the pages fault in as usual.
  madvise(memory, pages * huge_page, MADV_HUGEPAGE);
#pragma omp parallel for if (pages > 4)
  for (std::size_t page = 0; page < pages; ++page) {
    madvise(static_cast<char*>(memory) + page * huge_page, huge_page, MADV_POPULATE_WRITE);
  }
}

}  // namespace recon
