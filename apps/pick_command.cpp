#include "apps/config_options.hpp"
#include "apps/console.hpp"
#include "io/config/config.hpp"
#include "io/files/pick_datasets.hpp"
#include "io/files/scan_file.hpp"
#include "io/report/summary.hpp"

namespace recon {
namespace {

ExitStatus run(const ConfigOptions& options) {
  Stopwatch stopwatch;
  const Config config = read_config(options.load(), Outputs::one_hdf5);
  const auto device_started = start_device_early(config.settings, 0);
  const OutputFile output(config.outputs[0], config.input.files(options.file));
  Scan scan = read_scan(config.input);
  stopwatch.lap("open");

  Console console;
  const PickReport report =
      pick_anew(scan, config.settings.picking, config.settings.device, console.observer(scan.name));
  console.erase_bar();
  stopwatch.lap("pick");

  output.write_hdf5([&](const hdf5::File& file) {
    write_scan(file, scan);
    write_pick_report(file, report, scan.geometry);
  });
  stopwatch.lap("write");
  fmt::print("{}{}{}", summarize(report, scan.geometry), summarize(stopwatch),
             summary_line("Scan", output.path().string()));
  return ExitStatus::done;
}

}  // namespace

Action pick_command(Arguments& arguments) {
  const auto options = std::make_shared<ConfigOptions>();
  options->declare(arguments);
  options->declare_device(arguments);
  arguments.footer(R"(Takes the main job's config and writes a scan file to its `output`:
  input: signals.h5
  output: picks.h5
  picking: {picker: combined, band: [0.4 MHz, 1.6 MHz], max_delay: 5 us})");
  return [options] { return run(*options); };
}

}  // namespace recon
