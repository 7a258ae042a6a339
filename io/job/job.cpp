#include "io/job/job.hpp"

#include "io/figure/figure.hpp"
#include "io/files/scan_file.hpp"
#include "io/job/provenance.hpp"
#include "io/outputs/file_kinds.hpp"
#include "io/report/report.hpp"
#include "io/report/summary.hpp"
#include "recon/calibration/pick_and_calibrate.hpp"
#include "recon/traveltime/inversion_plan.hpp"

namespace recon {
namespace {

namespace fs = std::filesystem;

/// A folder counts as large.
double bytes_of(const Input& input) {
  double total = 0;
  for (const fs::path& path : input.files({})) {
    std::error_code absent;
    const auto bytes = fs::is_directory(path, absent) ? 1 << 30 : fs::file_size(path, absent);
    if (!absent) total += double(bytes);
  }
  return total;
}

struct Output {
  const char* heading;
  const char* stage;
  Writer write;
};

Writer writer_of_bytes(const OutputFile& file, std::string (*make)(const JobRecord&)) {
  return [file, make](const JobRecord& record) {
    file.write_bytes(make(record));
    return std::vector{file.path()};
  };
}

std::string make_figure(const JobRecord& record) {
  Picture picture = draw_figure(record.result.maps, record.result.problem.truth);
  picture.text[png_kind_key] = "figure";
  return encode_png(picture);
}

std::vector<Output> prepare_outputs(const Config& config, const Scan& scan) {
  Claims claims(config.input.files(config.file));
  Forecast forecast{scan.geometry.slice_z};
  if (!scan.readings.loss.empty() || needs_picking(scan)) forecast.maps.emplace_back("attenuation");
  std::vector<Output> outputs;
  outputs.reserve(config.outputs.size() + 2);
  for (const fs::path& path : config.outputs) {
    outputs.push_back({"Result", "write", result_format(path)->prepare(path, forecast, claims)});
  }
  if (!config.figure.empty()) {
    outputs.push_back(
        {"Figure", "figure",
         writer_of_bytes(claims.claim(config.figure).of_kind(figure_kind), make_figure)});
  }
  if (!config.report.empty()) {
    outputs.push_back({"Report", "report",
                       writer_of_bytes(claims.claim(config.report, is_own_report), make_report)});
  }
  return outputs;
}

}  // namespace

Observer recording(const Observer& observer, std::vector<std::string>& warnings) {
  return {observer.progress, [warn = observer.warn, &warnings](const std::string& message) {
            if (std::ranges::count(warnings, message) > 0) return;
            warnings.push_back(message);
            warn(message);
          }};
}

void require_one_job(const fs::path& output, Communicator& communicator) {
  const std::vector all =
      communicator.concatenate(std::vector{std::hash<std::string>{}(output.string())});
  if (std::ranges::count(all, all.front()) != communicator.size()) {
    throw InputError(
        "the ranks name different outputs; give all the same config, or start separate jobs one by "
        "one");
  }
}

FinishedJob run_job(const Config& config, const Observer& observer, Communicator& communicator) {
  Stopwatch stopwatch;
  const Settings& settings = config.settings;
  const auto device_started =
      start_device_early(context_for(settings, {}, communicator), bytes_of(config.input));
  require_one_job(config.outputs.at(0), communicator);
  const Scan scan = read_scan(config.input);
  if (!communicator.is_root()) {
    return {reconstruct(scan, settings, config.limits, stopwatch, {.warn = observer.warn},
                        communicator)};
  }
  const std::vector<Output> outputs = prepare_outputs(config, scan);
  std::future summing = std::async(std::launch::async, [&] { return Provenance(config); });
  stopwatch.lap("read");

  std::vector<std::string> warnings;
  Result result = reconstruct(scan, settings, config.limits, stopwatch,
                              recording(observer, warnings), communicator);

  const Provenance provenance = summing.get();
  const JobRecord record{result,
                         provenance.resolved(result.inversion),
                         provenance.scan_name(),
                         summarize(result, settings),
                         warnings,
                         observer};
  std::vector<Written> written;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    for (const fs::path& path : outputs[i].write(record))
      written.push_back({outputs[i].heading, path});
    if (i + 1 >= config.outputs.size()) stopwatch.lap(outputs[i].stage);
  }
  return {std::move(result), std::move(stopwatch), std::move(written), record.config};
}

void check_job(const Config& config, const Observer& observer,
               const std::function<void(const std::string&)>& show) {
  const Scan scan = read_scan(config.input);
  show(summarize(scan));
  prepare_outputs(config, scan);

  std::vector<std::string> warnings;
  const Context context = context_for(config.settings, recording(observer, warnings));
  const Problem problem = prepare(scan, config.settings, context);
  show(summarize(problem));
  require_validation_possible(problem, config.limits, scan.name);

  show(summarize(
      plan_inversion(problem.measurements, problem.whole, config.settings.traveltime(), context)));
  const std::size_t count = warnings.size();
  show(summary_line("Verdict", count == 0 ? "ready to reconstruct"
                                          : fmt::format("ready to reconstruct, with {} warning{}",
                                                        count, count > 1 ? "s" : "")));
}

}  // namespace recon
