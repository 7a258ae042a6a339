#include <fmt/core.h>

#include <numeric>

#include "io/files/pick_datasets.hpp"
#include "io/report/summary.hpp"
#include "io/text/units.hpp"

namespace recon {
namespace {

std::string time(double seconds) { return format_quantity(Quantity::time, seconds); }

double rms(const std::vector<double>& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                   double(values.size()));
}

std::string describe_faults(const Faults& faults, const ScanGeometry& geometry) {
  std::string text;
  for (const FaultKind& kind : fault_kinds) {
    const std::string names = name_faulty(faults, kind.fault, geometry);
    if (!names.empty()) text += fmt::format("{}{} {}", text.empty() ? "" : "; ", kind.name, names);
  }
  return text.empty() ? "none" : text;
}

std::string describe_calibration(const ArrayFit& calibration) {
  const ElementTerms& delays = calibration.delays;
  return summary_line(
             "ArrayFit",
             fmt::format("time zero {}, delays {} sending and {} receiving (RMS), scatter {}",
                         time(delays.constant), time(rms(delays.emitters)),
                         time(rms(delays.receivers)), time(delays.scatter))) +
         summary_line("", describe_positions(calibration));
}

}  // namespace

std::string summarize(const Picks& picks, const Calibration& calibration,
                      const ScanGeometry& geometry) {
  std::string text;
  if (picks.traces > 0) {
    text += summary_line(
        "Picks",
        fmt::format("{} of {} traces, pulse {:.4g} MHz, on {}; {} skips repaired, {} rejected",
                    grouped(picks.picked), grouped(picks.traces), picks.frequency / 1e6,
                    to_string(picks.device), grouped(picks.skips.repaired),
                    grouped(picks.skips.rejected)));
    text += summary_line("Faults", describe_faults(calibration.faults, geometry));
  }
  return calibration.array ? text + describe_calibration(*calibration.array) : text;
}

}  // namespace recon
