#include <fmt/core.h>

#include <numeric>

#include "io/files/pick_datasets.hpp"
#include "io/report/summary.hpp"
#include "io/text/units.hpp"
#include "recon/picking/pick_settings.hpp"

namespace recon {
namespace {

std::string time(double seconds) { return format_quantity(Quantity::time, seconds); }

double rms(const std::vector<double>& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                   double(std::max<std::size_t>(1, values.size())));
}

std::string describe_faults(const Faults& faults, const ScanGeometry& geometry) {
  std::string text;
  for (const FaultKind& kind : fault_kinds) {
    const std::string names = name_faulty(faults, kind.fault, geometry);
    if (!names.empty()) text += fmt::format("{}{} {}", text.empty() ? "" : "; ", kind.name, names);
  }
  return text.empty() ? "none" : text;
}

std::string describe_calibration(const Calibration& calibration) {
  std::string text;
  const auto add = [&](bool applies, const std::string& facts) {
    if (applies) text += summary_line(text.empty() ? "Calibration" : "", facts);
  };
  const auto& [time_zero, sending, receiving] = calibration.delays;
  const ElementTerms& losses = calibration.losses;
  add(time_zero != 0, fmt::format("time zero {:.6g} ns", 1e9 * time_zero));
  add(!sending.empty(), fmt::format("delays {} sending and {} receiving (RMS)", time(rms(sending)),
                                    time(rms(receiving))));
  add(!losses.emitters.empty(), fmt::format("gains {:.3g} dB sending and {:.3g} dB receiving (RMS)",
                                            rms(losses.emitters), rms(losses.receivers)));
  add(calibration.trigger_shift != 0,
      "trigger later than in the water shot by " + time(calibration.trigger_shift));
  add(calibration.gain_shift != 0,
      fmt::format("gain lower than in the water shot by {:.3g} dB", calibration.gain_shift));
  add(!sending.empty(), describe_positions(calibration));
  add(text.empty(), "no correction");
  return text;
}

}  // namespace

std::string summarize(const Picks& picks, const Calibration& calibration,
                      const ScanGeometry& geometry) {
  std::string text;
  if (picks.traces > 0) {
    text += summary_line(
        "Picks",
        fmt::format("{} of {} traces by {}, pulse {:.4g} MHz, on {}; {} skips repaired",
                    grouped(picks.picked), grouped(picks.traces), picker_names[int(picks.picker)],
                    picks.frequency / 1e6, to_string(picks.device), grouped(picks.repaired)));
  }
  const std::string faults = describe_faults(calibration.faults, geometry);
  if (picks.traces > 0 || faults != "none") text += summary_line("Faults", faults);
  return text + describe_calibration(calibration);
}

}  // namespace recon
