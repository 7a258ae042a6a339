#include "apps/launcher.hpp"

#include <dlfcn.h>
#include <omp.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <thread>

#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

std::unique_ptr<Communicator> joined;

int number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::atoi(text) : 0;
}

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

/// The variable in which the innermost launcher counts its tasks. `srun --pty` starts one shell,
/// whatever it counts.
const char* task_counter() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (is_set(variable)) return variable;
  }
  return is_set("SLURM_PTY_PORT") ? "PMI_SIZE" : "SLURM_STEP_NUM_TASKS";
}

[[noreturn]] void refuse_launcher(const char* counter) {
  throw InputError(
      "{0} is {1}, but the launcher is not that of recon's MPI, so each task would do the whole "
      "job; use that MPI's mpirun, or srun --mpi=pmix. For separate jobs, unset {0}",
      counter, number_in(counter));
}

}  // namespace

Communicator& join_ranks() {
  const char* const counter = task_counter();
  if (number_in(counter) <= 1) return single_process();
  if (std::string_view(counter).starts_with("SLURM") && !is_set("PMIX_RANK"))
    refuse_launcher(counter);

  const auto module = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
                      "lib/recon/librecon_mpi.so";
  // Global, because Open MPI's own plugins look for its symbols.
  void* const library = dlopen(module.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) {
    throw InputError(
        "cannot run as several ranks ({}); install Open MPI and build recon again, or "
        "run it without mpirun",
        dlerror());
  }
  joined.reset(reinterpret_cast<Communicator* (*)()>(dlsym(library, "recon_join_mpi"))());
  if (joined->size() == 1) {
    joined.reset();
    refuse_launcher(counter);
  }
  if (number_in("OMP_NUM_THREADS") == 0) {
    const int fair = int(std::thread::hardware_concurrency()) / joined->local_size();
    omp_set_num_threads(std::clamp(fair, 1, omp_get_max_threads()));
  }
  return *joined;
}

void fail_ranks(int status, const char* message) {
  // Most errors strike every rank. The root rank then ends the others before they repeat its
  // message.
  if (joined && !joined->is_root()) std::this_thread::sleep_for(std::chrono::seconds(1));
  std::fprintf(stderr, "recon: %s\n", message);
  if (joined) joined->abort(status);
}

void leave_ranks() { joined.reset(); }

}  // namespace recon
