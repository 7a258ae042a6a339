#include "kernels/runtime/runtime.hpp"

#include <omp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "kernels/runtime/cgroup.hpp"
#include "kernels/runtime/error.hpp"
#include "kernels/runtime/portable.hpp"
#include "kernels/runtime/vectorize.hpp"

namespace recon {
namespace {

class CpuRuntime final : public Runtime {
 public:
  int device_count() override { return 1; }
  std::string absence() override { return {}; }

  std::string describe(int /*index*/) override {
    return fmt::format("{} threads, {}-bit vectors", omp_get_max_threads(), 8 * vector_bytes());
  }

  // The page cache can be reclaimed, so all physical memory counts, up to the process's limits.
  std::size_t free_memory(int /*index*/) override {
    static const std::size_t allowed = cgroup_memory_limit();
    rlimit cap{};
    getrlimit(RLIMIT_AS, &cap);
    return std::min<std::size_t>(
        {allowed, cap.rlim_cur, std::size_t(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))});
  }

  void synchronize(int /*index*/) override {}

  void* allocate(int /*index*/, std::size_t bytes) override {
    constexpr std::size_t cache_line = 64;
    constexpr std::size_t huge_page = 2 << 20;
    // Huge pages spare large arrays most of their page faults and TLB misses.
    const std::size_t alignment = bytes >= 2 * huge_page ? huge_page : cache_line;
    const std::size_t padded = ceil_div(bytes, alignment) * alignment;
    void* memory = std::aligned_alloc(alignment, padded);
    if (memory == nullptr) throw Error("out of memory: cannot take another {} MB", bytes >> 20);
    if (alignment == huge_page) madvise(memory, padded, MADV_HUGEPAGE);
    return memory;
  }

  void release(int /*index*/, void* memory) noexcept override { std::free(memory); }

  void zero(int /*index*/, void* memory, std::size_t bytes) override {
    std::memset(memory, 0, bytes);
  }
  void copy(int /*index*/, void* to, const void* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }
};

}  // namespace

Runtime& cpu_runtime() {
  static CpuRuntime instance;
  return instance;
}

}  // namespace recon
