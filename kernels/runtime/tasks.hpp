#pragma once

#include <functional>

#include "kernels/runtime/portable.hpp"

namespace recon {

int thread_count();

/// Runs task(i) for 0 <= i < count, each thread taking the next in turn. The first failure
/// drops the tasks that have not begun, and is rethrown.
void run_tasks(Index count, const std::function<void(Index)>& task);

}  // namespace recon
