#include "kernels/runtime/vectorize.hpp"

#include <cstdlib>

namespace recon {
namespace {

int widest_up_to([[maybe_unused]] int limit) {
#ifdef __x86_64__
  if (limit >= 64 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    return 64;
  }
  if (limit >= 32 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    return 32;
  }
#endif
  return 16;
}

}  // namespace

int vector_bytes() {
  static const int bytes = [] {
    const char* limit = std::getenv("RECON_VECTOR_BYTES");
    return widest_up_to(limit != nullptr ? std::atoi(limit) : 64);
  }();
  return bytes;
}

}  // namespace recon
