#include "apps/config_options.hpp"
#include "apps/console.hpp"
#include "io/arrays/array_file.hpp"
#include "io/config/config.hpp"
#include "io/config/input_config.hpp"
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

/// The scan, with what the config's `input` says of its truth.
Input input_of_truth(const Setting& setting, const std::filesystem::path& scan) {
  if (!setting.is_section()) return {scan};
  Input input = read_input(setting, scan);
  const auto is_scan = [&](const auto& part) {
    std::error_code absent;
    return std::filesystem::equivalent(part.second.file, scan, absent);
  };
  // A file that the config takes one part from need not be of any scan's format.
  if (std::ranges::none_of(input.parts, is_scan)) {
    input.file = scan;
  } else if (!setting["file"] && array_format(scan) == ArrayFormat::none) {
    input.file.clear();
  }
  std::erase_if(input.parts, [](const auto& part) {
    return !part.first.starts_with("truth.") && part.first != "reference.sound_speed";
  });
  return input;
}

ExitStatus run(const CompareOptions& options) {
  const Setting root = Setting::load(options.config.file, options.config.overrides);
  const Limits limits = read_limits(root);
  const Truth truth = read_scan_truth(input_of_truth(root["input"], options.scan));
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
      R"(Of a config, `input.truth` and the `validate` limits are used. Missing one gives exit status 3:
  recon compare scan.h5 result.h5 --set validate.max_rmse=5)");
  return [options] { return run(*options); };
}

}  // namespace recon
