#include "apps/config_options.hpp"
#include "apps/console.hpp"
#include "io/config/config.hpp"
#include "io/files/result_file.hpp"
#include "io/files/scan_file.hpp"
#include "io/report/summary.hpp"

namespace recon {
namespace {

struct CompareOptions {
  std::string scan;
  std::string result;
  ConfigOptions config;
};

ExitStatus run(const CompareOptions& options) {
  const Limits limits = read_limits(Setting::load(options.config.file, options.config.overrides));
  const Truth truth = read_scan_truth(options.scan);
  const Maps maps = read_result_maps(options.result);
  if (const char* obstacle = obstacle_to_scoring(truth, maps.axes.dimensions)) {
    throw InputError("{}: {}; check that {} is of this scan", options.scan, obstacle,
                     options.result);
  }
  const Metrics metrics = compare(truth, maps);
  fmt::print("{}", summarize(metrics));
  return report_limits(missed_limits(limits, metrics));
}

}  // namespace

Action compare_command(Arguments& arguments) {
  const auto options = std::make_shared<CompareOptions>();
  arguments.required("SCAN", &options->scan, "Scan file with a /truth");
  arguments.required("RESULT", &options->result, "Result file");
  options->config.declare(arguments);
  arguments.footer(
      R"(Of a config, only the `validate` limits are used; missing one gives exit status 3:
  recon compare scan.h5 result.h5 --set validate.max_rmse=5)");
  return [options] { return run(*options); };
}

}  // namespace recon
