#include "apps/config_options.hpp"
#include "apps/console.hpp"
#include "io/job/job.hpp"

namespace recon {
namespace {

ExitStatus run(const ConfigOptions& options) {
  const Config config = read_config(options.load(), Outputs::results_or_none);
  Console console;
  check_job(config, console.observer(config.input.name()), [&](const std::string& lines) {
    console.erase_bar();
    fmt::print("{}", lines);
    std::fflush(stdout);  // before any error that follows
  });
  return ExitStatus::done;
}

}  // namespace

Action check_command(Arguments& arguments) {
  const auto options = std::make_shared<ConfigOptions>();
  options->declare(arguments);
  options->declare_device(arguments);
  arguments.footer(R"(Makes every check of the main job, but solves and writes nothing:
  recon check --config scan.yaml
  recon check --set input=rays.csv

Exit status: 0 if the job can run, perhaps with warnings; 2 if it would be refused.)");
  return [options] { return run(*options); };
}

}  // namespace recon
