#include "apps/config_options.hpp"
#include "apps/console.hpp"
#include "io/config/config.hpp"
#include "io/files/result_file.hpp"
#include "io/files/scan_file.hpp"
#include "io/outputs/file_kinds.hpp"
#include "io/report/summary.hpp"

namespace recon {
namespace {

ExitStatus run(const ConfigOptions& options) {
  Stopwatch stopwatch;
  const Config config = read_config(options.load(), Outputs::one_hdf5);
  const OutputFile output =
      OutputFile(config.outputs[0], config.input.files(options.file)).of_kind(matrix_kind);
  Console console;
  const Observer observer = console.observer(config.input.name());
  if (!config.figure.empty() || !config.report.empty())
    observer.warn("a matrix has no maps, so `figure` and `report` are not written");
  const Scan scan = read_scan(config.input);
  stopwatch.lap("read");
  const ScanMatrix matrix = scan_matrix(scan, config.settings, observer);
  console.erase_bar();
  stopwatch.lap("trace");
  write_matrix(output, matrix);
  stopwatch.lap("write");
  const std::string facts =
      fmt::format("{}, {} rows, {} columns, {} entries", config.settings.rays.model,
                  grouped(std::ssize(matrix.pairs)), grouped(volume(matrix.axes.size())),
                  grouped(std::ssize(matrix.csr.data)));
  fmt::print("{}{}{}", summary_line("Rays", facts), summarize(stopwatch),
             summary_line("Matrix", output.path().string()));
  return ExitStatus::done;
}

}  // namespace

Action matrix_command(Arguments& arguments) {
  const auto options = std::make_shared<ConfigOptions>();
  options->declare(arguments);
  options->declare_device(arguments);
  arguments.footer(R"(Takes the main job's config and writes to its `output`, so name another:
  recon matrix --config scan.yaml --set output=matrix.h5 --set rays.model=siddon)");
  return [options] { return run(*options); };
}

}  // namespace recon
