#include "kernels/runtime/tasks.hpp"

#include <omp.h>

#include <atomic>
#include <exception>

namespace recon {

int thread_count() { return omp_get_max_threads(); }

void run_tasks(Index count, const std::function<void(Index)>& task) {
  std::exception_ptr failure;
  std::atomic_flag failed;
#pragma omp parallel for schedule(dynamic) if (count > 1)
  for (Index i = 0; i < count; ++i) {
    try {
      if (!failed.test()) task(i);
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace recon
