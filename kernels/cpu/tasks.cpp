#include "kernels/cpu/tasks.hpp"

#include <omp.h>

#include <exception>

namespace recon {

int thread_count() { return omp_get_max_threads(); }

void run_tasks(Index count, const std::function<void(Index)>& task) {
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) if (count > 1)
  for (Index i = 0; i < count; ++i) {
    try {
      task(i);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace recon
