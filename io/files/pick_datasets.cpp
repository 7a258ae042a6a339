#include "io/files/pick_datasets.hpp"

#include <fmt/core.h>

#include "io/text/units.hpp"

namespace recon {

std::string describe_positions(const Calibration& calibration) {
  if (std::isinf(calibration.uncertainty)) return "positions undetermined, kept nominal";
  if (calibration.emitters.empty()) return "positions nominal";
  const auto length = [](double metres) { return format_quantity(Quantity::length, metres); };
  return fmt::format("positions corrected by {} RMS, ± {}", length(calibration.displacement),
                     length(calibration.uncertainty));
}

void write_pick_report(const hdf5::File& file, const Picks& picks, const Calibration& calibration,
                       const ScanGeometry& geometry) {
  const auto write_list = [&](const std::string& name, const auto& values) {
    return file.write(name, values, {std::ssize(values)});
  };
  if (!picks.onset.empty()) {
    file.write("/onset", picks.onset, geometry.shape()).set_attribute("units", "s");
  }
  if (!calibration.faults.emitters.empty()) {
    for (const FaultKind& kind : fault_kinds) {
      write_list(fmt::format("/faults/{}_emitters", kind.name),
                 calibration.faults.having(kind.fault).emitters);
      write_list(fmt::format("/faults/{}_receivers", kind.name),
                 calibration.faults.having(kind.fault).receivers);
    }
  }
  file.create_group("/calibration").set_attribute("positions", describe_positions(calibration));
  const auto write_scalar = [&](const std::string& name, double value, const char* units) {
    file.write("/calibration/" + name, std::array{value}, {}).set_attribute("units", units);
  };
  const auto write_terms = [&](const std::string& name, ElementTerms terms, const char* units) {
    terms.emitters.resize(geometry.emitters.size());
    terms.receivers.resize(geometry.receivers.size());
    write_list("/calibration/emitter_" + name, terms.emitters).set_attribute("units", units);
    write_list("/calibration/receiver_" + name, terms.receivers).set_attribute("units", units);
  };
  const auto write_points = [&](const std::string& name, const std::vector<Point>& points) {
    std::vector<double> values;
    for (const Point point : points) values.insert(values.end(), {point.x, point.y, point.z});
    if (!points.empty())
      file.write("/calibration/" + name, values, {std::ssize(points), 3})
          .set_attribute("units", "m");
  };
  write_terms("delays", calibration.delays, "s");
  write_terms("losses", calibration.losses, "dB");
  write_scalar("time_zero", calibration.delays.constant, "s");
  write_scalar("trigger_shift", calibration.trigger_shift, "s");
  write_scalar("gain_shift", calibration.gain_shift, "dB");
  if (calibration.medium) write_scalar("sound_speed", calibration.medium->speed, "m/s");
  write_points("emitters", calibration.emitters);
  write_points("receivers", calibration.receivers);
}

}  // namespace recon
