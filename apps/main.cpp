#include <csignal>
#include <cstdio>
#include <new>

#include "apps/command.hpp"
#include "apps/launcher.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

constexpr Command commands[] = {
    {"", "Reconstructs sound speed and attenuation from a transmission scan", reconstruct_command},
    {"simulate", "Scan a phantom, and keep it as the truth", simulate_command},
    {"check", "Say what a scan holds and what is wrong with it", check_command},
    {"pick", "Turn signals into a scan of delays and losses", pick_command},
    {"compare", "Score a result against a scan's truth", compare_command},
    {"matrix", "Export a scan's system matrix", matrix_command},
    {"convolve", "Filter an image or a stack with a kernel", convolve_command},
    {"blend", "Mix, average or overlay images", blend_command},
    {"stereo", "Find the disparities between two views", stereo_command},
    {"devices", "List what recon can run on", devices_command},
};

ExitStatus fail(ExitStatus status, const char* message) {
  fail_ranks(static_cast<int>(status), message);
  return status;
}

ExitStatus run(int argc, char** argv) {
  try {
    const ExitStatus status = parse_command_line(commands, argc, argv)();
    if (std::fflush(stdout) != 0) throw Error("cannot write to standard output");
    leave_ranks();
    return status;
  } catch (const InputError& error) {
    return fail(ExitStatus::bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return fail(ExitStatus::failed, "out of memory");
  } catch (const std::exception& error) {
    return fail(ExitStatus::failed, error.what());
  }
}

}  // namespace
}  // namespace recon

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size then fails like a full disk
  return static_cast<int>(recon::run(argc, argv));
}
