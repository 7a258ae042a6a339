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

bool launched_as_several() {
  const bool by_srun = std::getenv("PMIX_RANK") != nullptr && number_in("SLURM_STEP_NUM_TASKS") > 1;
  return by_srun || number_in("OMPI_COMM_WORLD_SIZE") > 1 || number_in("PMI_SIZE") > 1;
}

}  // namespace

Communicator& join_ranks() {
  if (!launched_as_several()) return single_process();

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
