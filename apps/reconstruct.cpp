#include "apps/config_options.hpp"
#include "apps/console.hpp"
#include "io/config/config.hpp"
#include "io/figure/figure.hpp"
#include "io/result_file.hpp"
#include "io/scan_file.hpp"
#include "io/summary.hpp"

namespace recon {
namespace {

ExitStatus run(const ConfigOptions& options) {
  Stopwatch stopwatch;
  const Config config = read_config(options.load());
  std::error_code absent;
  const auto scan_bytes = std::filesystem::file_size(config.input, absent);
  const auto device_started = start_device_early(config.settings, absent ? 0 : double(scan_bytes));

  const OutputFile output(config.output, {options.file, config.input});
  std::optional<OutputFile> figure;
  if (!config.figure.empty())
    figure = OutputFile(config.figure, {options.file, config.input, config.output});
  Scan scan = read_scan(config.input);
  stopwatch.lap("read");

  Console console;
  const Result result = reconstruct(std::move(scan), config.settings, config.limits, stopwatch,
                                    console.observer(config.input));
  console.erase_bar();

  write_result(output, result, resolved_config(config, result.inversion));
  stopwatch.lap("write");
  if (figure) {
    figure->write_bytes(encode_png(draw_figure(result.maps, result.problem.truth)));
    stopwatch.lap("figure");
  }

  fmt::print("{}{}{}{}", summarize(result, config.settings), summarize(stopwatch),
             summary_line("Result", config.output.string()),
             figure ? summary_line("Figure", config.figure.string()) : "");
  return report_limits(result.missed_limits);
}

}  // namespace

Action reconstruct_command(Arguments& arguments) {
  const auto options = std::make_shared<ConfigOptions>();
  options->declare(arguments);
  options->declare_device(arguments);
  arguments.footer(
      R"(A config needs only `input` and `output`; the rest is worked out from the scan:
  input: scan.h5
  output: result.h5
  figure: result.png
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
