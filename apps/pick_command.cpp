#include "apps/config_options.hpp"
#include "apps/console.hpp"
#include "io/config/config.hpp"
#include "io/files/pick_datasets.hpp"
#include "io/files/scan_file.hpp"
#include "io/job/job.hpp"
#include "io/outputs/file_kinds.hpp"
#include "io/report/report.hpp"
#include "io/report/summary.hpp"
#include "recon/calibration/pick_and_calibrate.hpp"

namespace recon {
namespace {

ExitStatus run(const ConfigOptions& options) {
  Stopwatch stopwatch;
  const Config config = read_config(options.load(), Outputs::one_hdf5);
  const auto device_started = start_device_early(context_for(config.settings), 0);
  Claims claims(config.input.files(options.file));
  const OutputFile output = claims.claim(config.outputs[0]).of_kind(times_kind);
  std::optional<OutputFile> report;
  if (!config.report.empty()) report = claims.claim(config.report, is_own_report);
  const Scan scan = read_scan(config.input);
  stopwatch.lap("open");

  Console console;
  const Observer observer = console.observer(scan.name);
  if (!config.figure.empty()) observer.warn("picks have no maps, so `figure` is not written");
  std::vector<std::string> warnings;
  const CalibratedPicks found = pick_and_calibrate(
      scan, config.settings.picking, context_for(config.settings, recording(observer, warnings)),
      /*anew=*/true);
  console.erase_bar();
  stopwatch.lap("pick");

  const Scan picked = picked_scan(scan, found);
  output.write_hdf5([&](const hdf5::File& file) {
    write_scan(file, picked);
    write_pick_report(file, found.picks, found.calibration, scan.geometry);
  });
  const std::string summary = summarize(found.picks, found.calibration, scan.geometry);
  if (report) report->write_bytes(make_pick_report(picked, Provenance(config), summary, warnings));
  stopwatch.lap("write");
  fmt::print("{}{}{}", summary, summarize(stopwatch), summary_line("Scan", output.path().string()));
  if (report) fmt::print("{}", summary_line("Report", report->path().string()));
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
  report: picks.html  # optional
  picking: {picker: combined, band: [0.4 MHz, 1.6 MHz], max_delay: 5 us})");
  return [options] { return run(*options); };
}

}  // namespace recon
