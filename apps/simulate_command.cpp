#include "apps/config_options.hpp"
#include "apps/console.hpp"
#include "io/config/simulation_config.hpp"
#include "io/files/scan_file.hpp"
#include "io/outputs/file_kinds.hpp"
#include "io/report/summary.hpp"
#include "recon/core/context.hpp"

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

ExitStatus run(const ConfigOptions& options, const std::string& device) {
  Stopwatch stopwatch;
  SimulationConfig config = read_simulation_config(options.load());
  if (config.simulation.bent && !device.empty()) config.simulation.bent->device = device;
  const OutputFile output =
      OutputFile(config.output, config.array.files(options.file)).of_kind(simulated_scan_kind);
  Console console;
  const Scan scan = simulate(config.simulation, console.observer(config.output));
  console.erase_bar();
  stopwatch.lap("simulate");
  write_scan(output, scan);
  stopwatch.lap("write");
  fmt::print("{}{}{}", summary_line("Simulated", describe(scan)), summarize(stopwatch),
             summary_line("Scan", config.output.string()));
  return ExitStatus::done;
}

}  // namespace

Action simulate_command(Arguments& arguments) {
  const auto options = std::make_shared<ConfigOptions>();
  options->declare(arguments);
  arguments.optional("--device", &options->device,
                     "auto, cpu or cuda[:N], for bent rays; straight ones run on the CPU");
  arguments.footer(R"(A config needs only `output`:
  output: scan.h5
  array: {shape: ring, elements: 256, radius: 110 mm}  # or shape: bowl, or file: other.h5
  phantom: {kind: breast}  # or shepp_logan, resolution, or a list of `ellipsoids`
  rays: {model: straight}  # or bent
  noise: {time: 20 ns, outliers: 0.01, seed: 1}
  signals: {noise: 10, faults: {dead: [3], delay: 50 ns}}  # A-scans in place of times)");
  return [options] {
    const std::string device = std::exchange(options->device, {});
    if (!device.empty()) std::ignore = Context{device}.device_for(0);
    return run(*options, device);
  };
}

}  // namespace recon
