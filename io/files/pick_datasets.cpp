#include "io/files/pick_datasets.hpp"

#include <fmt/core.h>

#include "io/text/units.hpp"

namespace recon {

std::string describe_positions(const ArrayFit& calibration) {
  if (calibration.positions == Positions::undetermined)
    return "positions undetermined, kept nominal";
  if (calibration.positions == Positions::nominal) return "positions nominal";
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
  if (picks.traces > 0) {
    for (const FaultKind& kind : fault_kinds) {
      write_list(fmt::format("/faults/{}_emitters", kind.name),
                 calibration.faults.having(kind.fault).emitters);
      write_list(fmt::format("/faults/{}_receivers", kind.name),
                 calibration.faults.having(kind.fault).receivers);
    }
  }
  if (!calibration.array) return;
  const ElementTerms& delays = calibration.array->delays;
  const hdf5::Object group = file.create_group("/calibration");
  group.set_attribute("positions", describe_positions(*calibration.array));
  write_list("/calibration/emitter_delays", delays.emitters).set_attribute("units", "s");
  write_list("/calibration/receiver_delays", delays.receivers).set_attribute("units", "s");
  file.write("/calibration/time_zero", std::array{delays.constant}, {}).set_attribute("units", "s");
}

}  // namespace recon
