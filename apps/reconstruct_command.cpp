#include "apps/config_options.hpp"
#include "apps/console.hpp"
#include "apps/launcher.hpp"
#include "io/job/job.hpp"
#include "io/report/summary.hpp"

namespace recon {
namespace {

ExitStatus run(const ConfigOptions& options) {
  Communicator& communicator = join_ranks();
  const Config config = read_config(options.load());
  Console console;
  const FinishedJob job = run_job(config, console.observer(config.input.name()), communicator);
  console.erase_bar();
  if (!communicator.is_root()) return ExitStatus::done;

  fmt::print("{}{}", summarize(job.result, config.settings), summarize(job.stopwatch));
  for (const auto& [heading, path] : job.written) {
    fmt::print("{}", summary_line(heading, path.string()));
  }
  return report_limits(job.result.missed_limits);
}

}  // namespace

Action reconstruct_command(Arguments& arguments) {
  const auto options = std::make_shared<ConfigOptions>();
  options->declare(arguments);
  options->declare_device(arguments);
  arguments.footer(
      R"(A config needs only `input` and `output`; the rest is worked out from the scan:
  input: scan.h5     # or a .csv or .sgt ray table, a KIT folder, or arrays in HDF5 and MAT files
  output: result.h5  # or .nii.gz, or .dcm for a DICOM series, or a list of them
  figure: result.png
  report: report.html
  grid: {spacing: 1 mm, size: [256, 256], center: [0, 0]}
  rays: {model: joseph, storage: auto}
  solver: {method: tv, iterations: auto, weight: auto, bounds: [1350, 1700]}
  validate: {max_rmse: 12}

Examples:
  recon --config scan.yaml --set "grid.spacing=0.5 mm"
  recon --set input=scan.h5 --set output=result.h5

Exit status: 0 done, 1 failed while running, 2 bad usage or input, 3 a validate limit missed.)");
  return [options] { return run(*options); };
}

}  // namespace recon
