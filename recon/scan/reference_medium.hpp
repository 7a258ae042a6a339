#pragma once

#include <string>

#include "recon/scan/layout.hpp"
#include "recon/scan/scan.hpp"

namespace recon {

/// Pure water at 0 to 95 °C, in m/s. Marczak, J. Acoust. Soc. Am. 102 (1997) 2776.
double water_speed(double celsius);

/// The medium around the object.
struct Reference {
  double speed = 0;       ///< m/s, while the object was scanned
  double shot_speed = 0;  ///< m/s, in the water shot; differs if the temperature drifted
  std::string source;     ///< such as "fitted to the times"
};

/// The speed that the scan states, else that of its temperature, else 0.
Reference stated_reference(const Scan& scan);

/// The speed that the scan states, else that of its temperature, else the commonest along its rays.
/// InputError when the times, the positions and that speed cannot all be in SI units.
Reference find_reference(const Scan& scan, const Readings& readings, const Layout& layout);

}  // namespace recon
