#include "apps/config_options.hpp"
#include "apps/console.hpp"
#include "apps/launcher.hpp"
#include "io/config/simulation_config.hpp"
#include "io/files/scan_file.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/job/job.hpp"
#include "io/outputs/file_kinds.hpp"
#include "io/report/summary.hpp"
#include "recon/pipeline.hpp"

namespace recon {
namespace {

std::string describe(const Scan& scan) {
  if (const auto& source = scan.signals.object) {
    return fmt::format("{} traces of {} samples{}", grouped(source->traces()),
                       source->format().samples, scan.signals.water ? ", and a water shot" : "");
  }
  return fmt::format("{} times{}", grouped(std::ssize(scan.readings.tof)),
                     scan.readings.loss.empty() ? "" : " and losses");
}

ExitStatus run(const ConfigOptions& options) {
  Communicator& communicator = join_ranks();
  Stopwatch stopwatch;
  const SimulationConfig config = read_simulation_config(options.load());
  require_one_job(config.output, communicator);
  const OutputFile output = OutputFile(config.output, config.files).of_kind(simulated_scan_kind);
  Console console;
  const Context context =
      context_for(config.resources, console.observer(config.output), communicator);
  // Straight rays need no device, but a wrong name is refused all the same.
  std::ignore = context.device_for(0);
  const Scan scan = simulate(config.simulation, context);
  console.erase_bar();
  if (!communicator.is_root()) return ExitStatus::done;

  stopwatch.lap("simulate");
  output.write_hdf5([&](const hdf5::File& file) {
    write_scan(file, scan);
    // Water alone has no truth to show that the next run may replace it.
    if (!scan.truth) std::ignore = file.create_group("/simulated");
  });
  stopwatch.lap("write");
  fmt::print("{}{}{}", summary_line("Simulated", describe(scan)), summarize(stopwatch),
             summary_line("Scan", config.output.string()));
  return ExitStatus::done;
}

}  // namespace

Action simulate_command(Arguments& arguments) {
  const auto options = std::make_shared<ConfigOptions>();
  options->declare(arguments);
  options->declare_device(arguments);
  arguments.footer(R"(A config needs only `output`:
  output: scan.h5
  array: {shape: ring, elements: 256, radius: 110 mm}  # or bowl, linear, opposed; or file: other.h5
  phantom: {kind: breast}  # or anatomical_breast, limb, shepp_logan, resolution; or map: FILE
  rays: {model: straight}  # or bent; or waves, for A-scans from the wave equation
  noise: {time: 20 ns, outliers: 0.01, seed: 1}
  signals: {noise: 10, faults: {dead: [3], delay: 50 ns}}  # A-scans in place of times)");
  return [options] { return run(*options); };
}

}  // namespace recon
