#include "io/pick_report.hpp"

#include <fmt/core.h>

#include <numeric>

#include "io/summary.hpp"
#include "io/units.hpp"

namespace recon {
namespace {

std::string length(double metres) { return format_quantity(Quantity::length, metres); }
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

std::string describe_positions(const Calibration& calibration) {
  if (calibration.positions == Positions::undetermined)
    return "positions undetermined, kept nominal";
  if (calibration.positions == Positions::nominal) return "positions nominal";
  return fmt::format("positions corrected by {} RMS, ± {}", length(calibration.displacement),
                     length(calibration.uncertainty));
}

std::string describe_calibration(const Calibration& calibration) {
  const ElementTerms& delays = calibration.delays;
  return summary_line(
             "Calibration",
             fmt::format("time zero {}, delays {} sending and {} receiving (RMS), scatter {}",
                         time(delays.constant), time(rms(delays.emitters)),
                         time(rms(delays.receivers)), time(delays.scatter))) +
         summary_line("", describe_positions(calibration));
}

}  // namespace

std::string summarize(const PickReport& report, const ScanGeometry& geometry) {
  std::string text;
  if (report.traces > 0) {
    text += summary_line(
        "Picks",
        fmt::format("{} of {} traces, pulse {:.4g} MHz, on {}; {} skips repaired, {} rejected",
                    grouped(report.picked), grouped(report.traces), report.frequency / 1e6,
                    to_string(report.device), grouped(report.skips.repaired),
                    grouped(report.skips.rejected)));
    text += summary_line("Faults", describe_faults(report.faults, geometry));
  }
  return report.calibration ? text + describe_calibration(*report.calibration) : text;
}

void write_pick_report(const hdf5::File& file, const PickReport& report,
                       const ScanGeometry& geometry) {
  const auto write_list = [&](const std::string& name, const auto& values) {
    return file.write(name, values, {std::ssize(values)});
  };
  if (!report.onset.empty()) {
    file.write("/onset", report.onset, geometry.shape()).set_attribute("units", "s");
  }
  if (report.traces > 0) {
    for (const FaultKind& kind : fault_kinds) {
      write_list(fmt::format("/faults/{}_emitters", kind.name),
                 report.faults.having(kind.fault).emitters);
      write_list(fmt::format("/faults/{}_receivers", kind.name),
                 report.faults.having(kind.fault).receivers);
    }
  }
  if (!report.calibration) return;
  const ElementTerms& delays = report.calibration->delays;
  const hdf5::Object group = file.create_group("/calibration");
  group.set_attribute("positions", describe_positions(*report.calibration));
  write_list("/calibration/emitter_delays", delays.emitters).set_attribute("units", "s");
  write_list("/calibration/receiver_delays", delays.receivers).set_attribute("units", "s");
  file.write("/calibration/time_zero", std::array{delays.constant}, {}).set_attribute("units", "s");
}

}  // namespace recon
