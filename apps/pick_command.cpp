#include "apps/config_options.hpp"
#include "apps/console.hpp"
#include "io/config/config.hpp"
#include "io/files/pick_datasets.hpp"
#include "io/files/scan_file.hpp"
#include "io/report/summary.hpp"
#include "recon/calibration/pick_and_calibrate.hpp"

namespace recon {
namespace {

ExitStatus run(const ConfigOptions& options) {
  Stopwatch stopwatch;
  const Config config = read_config(options.load(), Outputs::one_hdf5);
  const auto device_started = start_device_early(context_for(config.settings), 0);
  const OutputFile output(config.outputs[0], config.input.files(options.file));
  const Scan scan = read_scan(config.input);
  stopwatch.lap("open");

  Console console;
  const CalibratedPicks found =
      pick_and_calibrate(scan, config.settings.picking,
                         context_for(config.settings, console.observer(scan.name)), /*anew=*/true);
  console.erase_bar();
  stopwatch.lap("pick");

  output.write_hdf5([&](const hdf5::File& file) {
    write_scan(file, picked_scan(scan, found));
    write_pick_report(file, found.picks, found.calibration, scan.geometry);
  });
  stopwatch.lap("write");
  fmt::print("{}{}{}", summarize(found.picks, found.calibration, scan.geometry),
             summarize(stopwatch), summary_line("Scan", output.path().string()));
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
