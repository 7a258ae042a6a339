#include "io/job.hpp"

#include "io/figure/figure.hpp"
#include "io/result_file.hpp"
#include "io/scan_file.hpp"

namespace recon {

namespace {

/// Separate jobs that a launcher started together would otherwise add up their images.
void require_one_job(const Config& config) {
  Team& team = *config.settings.team;
  const std::vector all =
      team.concatenate(std::vector{std::hash<std::string>{}(config.output.string())});
  if (std::ranges::count(all, all.front()) != team.size()) {
    throw InputError(
        "the ranks name different outputs; give all the same config, or start separate jobs one by "
        "one");
  }
}

}  // namespace

FinishedJob run_job(const Config& config, const Observer& observer) {
  Stopwatch stopwatch;
  std::error_code absent;
  const auto scan_bytes = std::filesystem::file_size(config.input, absent);
  const auto device_started = start_device_early(config.settings, absent ? 0 : double(scan_bytes));

  require_one_job(config);
  if (!config.settings.team->leads()) {
    const Observer warnings_only{.warn = observer.warn};
    return {reconstruct(read_scan(config.input), config.settings, config.limits, stopwatch,
                        warnings_only)};
  }

  const OutputFile output(config.output, {config.file, config.input});
  std::optional<OutputFile> figure;
  if (!config.figure.empty())
    figure = OutputFile(config.figure, {config.file, config.input, config.output});
  Scan scan = read_scan(config.input);
  stopwatch.lap("read");

  Result result = reconstruct(std::move(scan), config.settings, config.limits, stopwatch, observer);

  std::vector<Written> written{{"Result", config.output}};
  write_result(output, result, resolved_config(config, result.inversion));
  stopwatch.lap("write");
  if (figure) {
    figure->write_bytes(encode_png(draw_figure(result.maps, result.problem.truth)));
    written.push_back({"Figure", config.figure});
    stopwatch.lap("figure");
  }
  return {std::move(result), std::move(stopwatch), std::move(written)};
}

}  // namespace recon
